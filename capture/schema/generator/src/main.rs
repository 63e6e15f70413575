use framelight_schema_generator::{generate, output_folder};

fn main() -> std::io::Result<()> {
    generate().into_iter().try_for_each(|(name, text)| std::fs::write(output_folder().join(name), text))
}

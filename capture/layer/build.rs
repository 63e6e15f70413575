fn main() {
    // The loader unloads layers with their instance, while a save or an exit handler may still need this code.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}

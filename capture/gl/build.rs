//! Writes the exported functions, and the two tables of text that `src/tables.rs` reads, from Khronos's registries.

use roxmltree::{Document, Node};
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write as _;
use std::path::PathBuf;

/// All that is needed of GLX and EGL: finding functions, following contexts, and the ends of frames.
const WINDOW_FUNCTIONS: [&str; 17] = [
    "glXGetProcAddress",
    "glXGetProcAddressARB",
    "glXCreateContext",
    "glXCreateNewContext",
    "glXCreateContextAttribsARB",
    "glXDestroyContext",
    "glXMakeCurrent",
    "glXMakeContextCurrent",
    "glXSwapBuffers",
    "eglGetProcAddress",
    "eglCreateContext",
    "eglDestroyContext",
    "eglCreatePbufferSurface",
    "eglDestroySurface",
    "eglMakeCurrent",
    "eglSwapBuffers",
    "eglSwapBuffersWithDamageKHR",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let parse = |bytes| Ok::<_, Box<dyn Error>>(Document::parse(std::str::from_utf8(bytes)?)?);
    let (gl, glx, egl) = (parse(khronos_api::GL_XML)?, parse(khronos_api::GLX_XML)?, parse(khronos_api::EGL_XML)?);
    let mut commands = commands_of(&gl);
    let of_windows = commands_of(&glx).into_iter().chain(commands_of(&egl));
    commands.extend(of_windows.filter(|(name, _)| WINDOW_FUNCTIONS.contains(name)));
    // Every other result is passed in an integer register.
    commands.retain(|_, command| child(*command, "proto").is_some_and(|proto| slot_type(proto) == "u64"));

    let (mut table, mut exports, mut shapes) = (String::new(), String::new(), BTreeSet::new());
    for (index, (name, command)) in commands.iter().enumerate() {
        let alias = child(*command, "alias").and_then(|alias| alias.attribute("name")).unwrap_or(name);
        let parts = command.children().filter(|it| it.has_tag_name("proto") || it.has_tag_name("param"));
        writeln!(table, "{name} {alias} {}", parts.map(describe).collect::<Vec<_>>().join(" "))?;
        let types: Vec<_> = command.children().filter(|it| it.has_tag_name("param")).map(slot_type).collect();
        let (shape, parameters) = shape_of(&types);
        writeln!(exports, "export!({index} {name} {shape}({parameters}));")?;
        shapes.insert(types);
    }
    for (shape, parameters) in shapes.iter().map(|types| shape_of(types)) {
        writeln!(exports, "shape!({shape}({parameters}));")?;
    }
    let addresses: String = commands.keys().map(|name| format!("Export({name} as _),")).collect();
    writeln!(
        exports,
        "pub const COUNT: usize = {};\nstatic EXPORTS: [Export; COUNT] = [{addresses}];",
        commands.len()
    )?;

    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    std::fs::write(out.join("functions.txt"), table)?;
    std::fs::write(out.join("enums.txt"), enums(&gl))?;
    Ok(std::fs::write(out.join("exports.rs"), exports)?)
}

fn child<'a>(node: Node<'a, 'a>, tag: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(tag))
}

fn text_of<'a>(node: Node<'a, 'a>, tag: &str) -> &'a str {
    child(node, tag).and_then(|child| child.text()).unwrap_or_default()
}

fn commands_of<'a>(registry: &'a Document<'a>) -> BTreeMap<&'a str, Node<'a, 'a>> {
    let commands = registry.descendants().filter(|it| it.has_tag_name("command"));
    commands.filter_map(|command| Some((text_of(child(command, "proto")?, "name"), command))).collect()
}

fn pointer_depth(part: Node) -> usize {
    let words = part.children().filter(Node::is_text).filter_map(|it| it.text());
    words.map(|text| text.matches(['*', '[']).count()).sum()
}

fn scalar(part: Node) -> &'static str {
    match text_of(part, "ptype") {
        "GLenum" => "enum",
        "GLbitfield" => "flags",
        "GLboolean" => "bool",
        "GLchar" | "GLcharARB" => "char",
        "GLbyte" => "i8",
        "GLubyte" => "u8",
        "GLshort" => "i16",
        "GLushort" | "GLhalfNV" => "u16",
        "GLint" | "GLsizei" | "GLfixed" | "GLclampx" | "Bool" | "EGLint" => "i32",
        "GLuint" | "GLhandleARB" | "EGLBoolean" => "u32",
        "GLint64" | "GLint64EXT" | "GLintptr" | "GLsizeiptr" | "GLintptrARB" | "GLsizeiptrARB" => "i64",
        "GLuint64" | "GLuint64EXT" | "GLXDrawable" => "u64",
        "GLfloat" | "GLclampf" => "f32",
        "GLdouble" | "GLclampd" => "f64",
        "" if part.text().is_some_and(|text| text.trim() == "int") => "i32",
        "" => "void",
        _ => "opaque",
    }
}

/// What the calling convention needs to know.
fn slot_type(part: Node) -> &'static str {
    Some(scalar(part)).filter(|name| matches!(*name, "f32" | "f64") && pointer_depth(part) == 0).unwrap_or("u64")
}

fn shape_of(types: &[&str]) -> (String, String) {
    let parameters = types.iter().enumerate().map(|(index, name)| format!("a{index}: {name}"));
    (format!("call_{}", types.concat()), parameters.collect::<Vec<_>>().join(", "))
}

/// `name:scalar:pointers:group:length`.
fn describe(part: Node) -> String {
    let [group, length] = ["group", "len"].map(|name| part.attribute(name).unwrap_or_default().replace(' ', ""));
    format!("{}:{}:{}:{group}:{length}", text_of(part, "name"), scalar(part), pointer_depth(part))
}

/// `value name group...`, with the names that belong to no vendor first.
fn enums(registry: &Document) -> String {
    let (mut groups, mut values) = (BTreeMap::<&str, Vec<&str>>::new(), Vec::new());
    for (item, parent) in
        registry.descendants().filter(|it| it.has_tag_name("enum")).filter_map(|it| Some((it, it.parent()?)))
    {
        let name = item.attribute("name").unwrap_or_default();
        let group = if parent.has_tag_name("group") { parent.attribute("name") } else { parent.attribute("group") };
        groups.entry(name).or_default().extend(group);
        let number = |text: &str| text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).ok();
        values.extend(item.attribute("value").and_then(number).map(|value| (value, name)));
    }
    let features = registry.descendants().filter(|it| it.has_tag_name("feature"));
    let core: BTreeSet<_> = features.flat_map(|it| it.descendants()).filter_map(|it| it.attribute("name")).collect();
    values.sort_by_key(|(_, name)| !core.contains(name));
    values.iter().map(|(value, name)| format!("{value} {name} {}\n", groups[name].join(" "))).collect()
}

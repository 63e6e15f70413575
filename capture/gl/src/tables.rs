//! GL's functions and enums. The tables are text, read when first needed, so that loading the library costs little.

use framelight_state::gl::Kind;
use rustc_hash::FxHashMap;
use std::sync::{LazyLock, OnceLock};

/// Sorted by name.
static LINES: LazyLock<Vec<&str>> =
    LazyLock::new(|| include_str!(concat!(env!("OUT_DIR"), "/functions.txt")).lines().collect());

pub struct Function {
    pub name: &'static str,
    /// That of the core function which it is another name for, or else its own.
    pub core_name: &'static str,
    pub kind: Kind,
    /// It hands out other functions.
    pub is_finder: bool,
    pub changes_objects: bool,
    /// If it gives an object its storage, whether that is an image.
    pub makes_image: Option<bool>,
    pub result: Parameter,
    pub parameters: Vec<Parameter>,
}

#[derive(Default)]
pub struct Parameter {
    pub name: &'static str,
    /// Such as `u32`, `enum` or `char`.
    pub scalar: &'static str,
    pub pointers: u8,
    pub group: &'static str,
    /// As gl.xml has it: `4`, `count*16`, `COMPSIZE(pname)`.
    pub length: &'static str,
}

impl Function {
    pub fn find(name: &[u8]) -> Option<usize> {
        LINES.binary_search_by(|line| line.split(' ').next().unwrap_or_default().as_bytes().cmp(name)).ok()
    }

    pub fn at(index: usize) -> &'static Self {
        static PARSED: [OnceLock<Box<Function>>; crate::exports::COUNT] = [const { OnceLock::new() }; _];
        PARSED[index].get_or_init(|| {
            let mut words = LINES[index].split(' ');
            let [name, core_name] = [(); 2].map(|()| words.next().unwrap_or_default());
            let mut parts = words.map(|word| {
                let mut fields = word.split(':');
                let [name, scalar, pointers, group, length] = [(); 5].map(|()| fields.next().unwrap_or_default());
                Parameter { name, scalar, pointers: pointers.parse().unwrap_or(0), group, length }
            });
            let result = parts.next().unwrap_or_default();
            let (kind, is_finder) = (kind_of(core_name), name.contains("GetProcAddress"));
            let changes_objects =
                starts(core_name, "Delete ObjectLabel LabelObject LinkProgram ProgramBinary CreateShaderProgramv");
            let (makes_image, parameters) = (makes_image(core_name), parts.collect());
            Box::new(Self { name, core_name, kind, is_finder, changes_objects, makes_image, result, parameters })
        })
    }

    pub fn is_of_windows(&self) -> bool {
        self.name.starts_with("glX") || self.name.starts_with("egl")
    }

    /// The slot of the parameter with this name.
    pub fn argument(&self, slots: &[u64], name: &str) -> Option<u64> {
        self.parameters.iter().zip(slots).find(|(parameter, _)| parameter.name == name).map(|(_, slot)| *slot)
    }
}

/// After its `gl`.
fn starts(name: &str, prefixes: &str) -> bool {
    prefixes.split(' ').any(|prefix| name.trim_start_matches("gl").starts_with(prefix))
}

fn makes_image(name: &str) -> Option<bool> {
    let name = ["gl", "Compressed", "Copy", "Named"].iter().fold(name, |name, word| name.trim_start_matches(word));
    let is_image = starts(name, "TexImage TexStorage TextureImage TextureStorage Generate RenderbufferStorage");
    (is_image || starts(name, "BufferData BufferStorage")).then_some(is_image)
}

fn kind_of(name: &str) -> Kind {
    let starts = |prefixes| starts(name, prefixes);
    match name {
        "glEnd" | "glBitmap" => Kind::Draw,
        "glClear" => Kind::Clear,
        "glPushDebugGroup" | "glPushGroupMarkerEXT" => Kind::PushGroup,
        "glPopDebugGroup" | "glPopGroupMarkerEXT" => Kind::PopGroup,
        _ if name.contains("SwapBuffers") => Kind::Swap,
        _ if starts("DrawBuffer") => Kind::Other,
        _ if starts("Draw MultiDraw MultiModeDraw CallList Rect EvalMesh") => Kind::Draw,
        _ if starts("Dispatch") => Kind::Dispatch,
        _ if starts("ClearBuffer ClearNamed ClearTex") => Kind::Clear,
        _ if starts("Copy Blit ReadPixels ReadnPixels Generate Compressed GetTexImage GetTextureImage") => Kind::Copy,
        _ if starts(
            "TexImage TexSubImage TextureSubImage BufferData BufferSubData NamedBufferData NamedBufferSubData",
        ) =>
        {
            Kind::Copy
        }
        _ => Kind::Other,
    }
}

#[derive(Default)]
struct Enums {
    /// By group and value. The group `""` has them all.
    names: FxHashMap<(&'static str, u32), &'static str>,
    values: FxHashMap<&'static str, u32>,
}

static ENUMS: LazyLock<Enums> = LazyLock::new(|| {
    let mut enums = Enums::default();
    // The registry's groups have gaps, and small values have many names.
    enums.names.extend([(("", 0), "GL_NONE"), (("", 1), "GL_ONE")]);
    for line in include_str!(concat!(env!("OUT_DIR"), "/enums.txt")).lines() {
        let mut words = line.split_whitespace();
        let (Some(Ok(value)), Some(name)) = (words.next().map(str::parse), words.next()) else { continue };
        enums.values.insert(name, value);
        let everywhere = (!name.contains("_BIT") || name.contains("_BITS") || name.contains("BITMAP")).then_some("");
        words.chain(everywhere).for_each(|group| _ = enums.names.entry((group, value)).or_insert(name));
    }
    enums
});

/// For a name that the code spells out.
pub fn value_of(name: &str) -> u64 {
    ENUMS.values[name].into()
}

pub fn try_value_of(name: &str) -> Option<u64> {
    ENUMS.values.get(name).map(|value| u64::from(*value))
}

pub fn name_of(group: &'static str, value: u32) -> String {
    let name = ENUMS.names.get(&(group, value)).or_else(|| ENUMS.names.get(&("", value)));
    name.map_or_else(|| format!("{value:#x}"), |name| (*name).into())
}

pub fn flags_of(group: &'static str, value: u32) -> Vec<String> {
    let name = |bits: u32| ENUMS.names.get(&(group, bits)).filter(|_| !group.is_empty()).map(|it| String::from(*it));
    if let Some(whole) = name(value).filter(|_| value != 0) {
        return vec![whole];
    }
    let bits = (0..32).map(|place| 1 << place).filter(|bit| value & bit != 0);
    bits.map(|bit| name(bit).unwrap_or_else(|| format!("{bit:#x}"))).collect()
}

#[test]
fn functions_and_enums_are_those_of_the_specification() {
    let function = |name: &str| Function::at(Function::find(name.as_bytes()).unwrap());
    let parameters: Vec<_> = function("glDrawElements").parameters.iter().map(|it| it.name).collect();
    assert_eq!(parameters, ["mode", "count", "type", "indices"]);
    assert_eq!(
        (function("glLinkProgramARB").core_name, function("glDrawBuffers").kind),
        ("glLinkProgram", Kind::Other)
    );
    assert_eq!(
        [name_of("PrimitiveType", 1), name_of("", 0x0de1), name_of("", 0x500)],
        ["GL_LINES", "GL_TEXTURE_2D", "GL_INVALID_ENUM"]
    );
    assert_eq!(flags_of("ClearBufferMask", 0x4100), ["GL_DEPTH_BUFFER_BIT", "GL_COLOR_BUFFER_BIT"]);
}

//! A linked program's inputs, and the values that its uniforms have.

use crate::context::Version;
use crate::driver::Driver;
use crate::tables::{name_of, value_of};
use framelight_state::gl::{Scalar, Uniform};

const LONGEST_NAME: usize = 1024;

/// What stays the same until the next link.
#[derive(Default)]
pub struct Interface {
    pub uniforms: Vec<Declared>,
    /// Each with its index, and whether it is storage.
    pub blocks: Vec<(String, u32, bool)>,
    /// Each with its location. A matrix has one for each column.
    pub attributes: Vec<(String, i32)>,
}

pub struct Declared {
    name: String,
    pub kind: Type,
    is_array: bool,
    /// One for each element.
    locations: Vec<i32>,
}

#[derive(Debug, PartialEq)]
pub struct Type {
    glsl: String,
    /// The end of the name of the function that reads one.
    getter: &'static str,
    columns: u32,
    rows: u32,
    /// A sampler's or an image's, such as `GL_TEXTURE_2D`.
    pub target: Option<String>,
    pub is_image: bool,
}

impl Type {
    /// From such as `GL_FLOAT_MAT4x3` or `GL_INT_SAMPLER_2D_ARRAY`.
    fn named(name: &str) -> Self {
        const SCALARS: [[&str; 4]; 5] = [
            ["FLOAT", "float", "", "fv"],
            ["DOUBLE", "double", "d", "dv"],
            ["UNSIGNED_INT", "uint", "u", "uiv"],
            ["INT", "int", "i", "iv"],
            ["BOOL", "bool", "b", "iv"],
        ];
        let name = name.trim_start_matches("GL_");
        let found = SCALARS.iter().find_map(|it| Some((it, name.strip_prefix(it[0])?.trim_start_matches('_'))));
        let (&[_, scalar, prefix, getter], rest) = found.unwrap_or((&SCALARS[0], name));
        let plain = Self { glsl: scalar.into(), getter, columns: 1, rows: 1, target: None, is_image: false };
        let sizes: Vec<u32> = rest.chars().filter_map(|it| it.to_digit(10)).collect();
        let glsl = format!("{prefix}{}", rest.to_lowercase());
        match (rest.split_once('_'), &sizes[..]) {
            (Some((class @ ("SAMPLER" | "IMAGE"), shape)), _) => {
                let word = |word: &str| match word {
                    "MULTISAMPLE" => "MS".into(),
                    "MAP" => String::new(),
                    "1D" | "2D" | "3D" | "OES" => word.into(),
                    _ => word[..1].to_owned() + &word[1..].to_lowercase(),
                };
                let glsl =
                    format!("{prefix}{}{}", class.to_lowercase(), shape.split('_').map(word).collect::<String>());
                let shape = shape.replace("_SHADOW", "").replace("2D_RECT", "RECTANGLE").replace("CUBE_MAP", "CUBE");
                let target = Some(format!("GL_TEXTURE_{}", shape.replace("CUBE", "CUBE_MAP")));
                Self { glsl, getter: "iv", target, is_image: class == "IMAGE", ..plain }
            }
            (None, []) => plain,
            (None, &[rows]) if rest.starts_with("VEC") => Self { glsl, rows, ..plain },
            (None, &[columns, ..]) => Self { glsl, columns, rows: sizes[sizes.len() - 1], ..plain },
            _ => Self { glsl: name.to_lowercase(), rows: 0, ..plain },
        }
    }
}

impl Interface {
    pub fn of(driver: &Driver, version: &Version, program: u32) -> Self {
        let id = u64::from(program);
        let indices = |name| 0..driver.property("glGetProgramiv", &[id], name);
        let active = |function, index: u32| {
            let (name, [_, size, kind]) = driver.text(function, &[id, index.into()], LONGEST_NAME);
            (name, size, Type::named(&name_of("", kind)))
        };
        let mut interface = Self::default();
        for (name, size, kind) in indices("GL_ACTIVE_UNIFORMS").map(|index| active("glGetActiveUniform", index)) {
            let locate = |name: &str| driver.location("glGetUniformLocation", program, name);
            // Members of blocks and built-in uniforms have no location.
            if locate(&name) >= 0 {
                let stem = name.strip_suffix("[0]");
                let elements = |stem| (0..size).map(|index| locate(&format!("{stem}[{index}]"))).collect();
                let locations = stem.map_or_else(|| vec![locate(&name)], elements);
                interface.uniforms.push(Declared {
                    name: stem.unwrap_or(&name).into(),
                    kind,
                    is_array: stem.is_some(),
                    locations,
                });
            }
        }
        for (name, size, kind) in indices("GL_ACTIVE_ATTRIBUTES").map(|index| active("glGetActiveAttrib", index)) {
            let location = driver.location("glGetAttribLocation", program, &name);
            let count = if location < 0 { 0 } else { size * kind.columns };
            let part =
                |index| if count == 1 { name.clone() } else { format!("{}[{index}]", name.trim_end_matches("[0]")) };
            interface.attributes.extend((0..count).map(|index| (part(index), location + index as i32)));
        }
        for index in if version.has(31, 30) { indices("GL_ACTIVE_UNIFORM_BLOCKS") } else { 0..0 } {
            let (name, [_]) = driver.text("glGetActiveUniformBlockName", &[id, index.into()], LONGEST_NAME);
            interface.blocks.push((name, index, false));
        }
        let storage = [id, value_of("GL_SHADER_STORAGE_BLOCK")];
        let count =
            version.has(43, 31).then(|| driver.property("glGetProgramInterfaceiv", &storage, "GL_ACTIVE_RESOURCES"));
        for index in 0..count.unwrap_or(0) {
            let (name, [_]) = driver.text("glGetProgramResourceName", &[id, storage[1], index.into()], LONGEST_NAME);
            interface.blocks.push((name, index, true));
        }
        interface
    }
}

impl Declared {
    pub fn read(&self, driver: &Driver, program: u32) -> Uniform {
        let Type { glsl, getter, columns, rows, .. } = &self.kind;
        let (function, count) = (format!("glGetUniform{getter}"), (columns * rows) as usize);
        let mut values = Vec::new();
        for location in self.locations.iter().take_while(|location| **location >= 0 && count > 0) {
            let arguments = [program.into(), *location as u64];
            let answer = match *getter {
                "fv" => driver.ask(&function, &arguments).map(Scalar::Float),
                "dv" => driver.ask(&function, &arguments).map(Scalar::Double),
                "uiv" => driver.ask(&function, &arguments).map(|it: u32| Scalar::Uint(it.into())),
                _ => driver.ask(&function, &arguments).map(|it: i32| Scalar::Int(it.into())),
            };
            values.extend(answer.into_iter().take(count));
        }
        let (location, length) =
            (self.locations.first().copied().unwrap_or(-1), self.is_array.then_some(self.locations.len() as u32));
        Uniform {
            name: self.name.clone(),
            type_name: glsl.clone(),
            location,
            length,
            columns: *columns,
            rows: *rows,
            values,
        }
    }
}

#[test]
fn types_have_their_names_in_glsl() {
    let facts = |name| {
        let kind = Type::named(name);
        format!("{} {}x{} {}", kind.glsl, kind.columns, kind.rows, kind.target.unwrap_or_default())
    };
    assert_eq!(facts("GL_FLOAT_MAT4x3"), "mat4x3 4x3 ");
    assert_eq!(facts("GL_UNSIGNED_INT_VEC2"), "uvec2 1x2 ");
    assert_eq!(facts("GL_BOOL"), "bool 1x1 ");
    assert_eq!(facts("GL_INT_SAMPLER_2D_MULTISAMPLE_ARRAY"), "isampler2DMSArray 1x1 GL_TEXTURE_2D_MULTISAMPLE_ARRAY");
    assert_eq!(facts("GL_SAMPLER_CUBE_SHADOW"), "samplerCubeShadow 1x1 GL_TEXTURE_CUBE_MAP");
}

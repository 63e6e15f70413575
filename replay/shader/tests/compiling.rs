//! Source that a module embeds compiles again as its author had it compiled.

use framelight_shader::Module;
use std::fs;
use std::process::Command;

const MAIN: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"paint.glsl\"
layout(location = 0) in vec4 unread;
layout(location = 0) out vec4 result;
void main() { result = paint.color; }
";

#[test]
fn macros_includes_the_version_and_the_entry_points_name_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in
        [("src/main.frag", MAIN), ("lib/paint.glsl", "layout(binding = SLOT) uniform P { vec4 color; } paint;\n")]
    {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    // glslang notes its options in the source for the first, and in instructions for the second.
    for target in ["vulkan1.0", "vulkan1.2"] {
        let flags =
            format!("-V -g --target-env {target} -DSLOT=7 -Ilib -e shade --source-entrypoint main src/main.frag");
        let compiler = Command::new("glslangValidator").args(flags.split(' ')).current_dir(folder.path()).output();
        assert!(compiler.unwrap().status.success());
        let original = Module::parse(&fs::read(folder.path().join("frag.spv")).unwrap()).unwrap();
        let files = original.embedded_source().files;

        let module = original.recompile(&original.entry_points().next().unwrap(), &files).unwrap().module;
        let entry = module.entry_points().next().unwrap();
        let reflection = module.reflect(&entry, &[]);
        assert_eq!((entry.name.as_str(), reflection.bindings[0].binding), ("shade", 7));
        assert_eq!(module.words()[1], original.words()[1]);
        assert!(reflection.inputs.is_empty());
        assert_eq!(module.embedded_source().files, files);
    }
}

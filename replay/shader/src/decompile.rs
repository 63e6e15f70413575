//! GLSL for a module that has no source.

use crate::map::{Outline, SourceMap, decompiled};
use crate::{EntryPoint, Error, Module};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::handle::VariableId;
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, SpirvCrossError};

impl Module {
    /// Vulkan GLSL for one entry point.
    pub fn decompile(&self, entry: &EntryPoint) -> Result<String, Error> {
        self.map_decompiled(entry).map(|(text, _)| text)
    }

    /// That GLSL, and which of this module's own instructions each of its lines stands for.
    pub fn map_decompiled(&self, entry: &EntryPoint) -> Result<(String, SourceMap), Error> {
        let outline = Outline::new(self);
        let words = decompiled::numbered(self, &outline);
        let run = || -> Result<_, SpirvCrossError> {
            let mut compiler = Compiler::<Glsl>::new(spirv_cross2::Module::from_words(&words))?;
            compiler.set_entry_point(entry.name.as_str(), entry.model)?;
            let mut options = Glsl::options();
            options.version = GlslVersion::Glsl460;
            options.vulkan_semantics = true;
            options.enable_row_major_load_workaround = false;
            options.common.emit_line_directives = true;
            compiler.compile(&options)
        };
        let glsl = run().map_err(|error| Error::Decompile(error.to_string()))?;
        let alias = |id: u32| {
            // SAFETY: the handle is only used to look up a name, and an id that has none gives an empty one.
            let handle = unsafe { glsl.create_handle(VariableId::from(id)) };
            Some(glsl.name(handle).ok()??.to_string())
        };
        Ok(decompiled::read(&outline, entry, &with_plain_shadow_reads(with_short_numbers(glsl.as_ref())), alias))
    }
}

/// SPIRV-Cross writes 0.055 as 0.054999999701976776123046875. Both are the same `float`; a `double` has a suffix.
fn with_short_numbers(glsl: &str) -> String {
    let is_part = |c: char| c.is_alphanumeric() || c == '.' || c == '_';
    let mut text = String::with_capacity(glsl.len());
    for piece in glsl.split_inclusive(|c| !is_part(c)) {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|c| !is_part(c)).len());
        // The digits before a signed exponent end in `e`, and so are not a number.
        match word.parse::<f32>().ok().filter(|number| word.contains('.') && number.is_finite()) {
            Some(number) => text.extend([&format!("{number:?}"), rest]),
            None => text += piece,
        }
    }
    text
}

/// WGSL and HLSL read level 0 of a shadow array or cube, for which GLSL needs an extension that glslang 12
/// lacks. Derivatives of zero choose that level without it, so that the text can be edited with any glslang.
fn with_plain_shadow_reads(glsl: String) -> String {
    const NEEDED: &str = "GL_EXT_texture_shadow_lod : require";
    if !glsl.contains(NEEDED) {
        return glsl;
    }
    let rewrite = |call: &str| {
        let (suffix, rest) = call.split_once('(').filter(|(suffix, _)| ["", "Offset"].contains(suffix))?;
        let shapes = [("sampler2DArrayShadow(", "vec2(0.0)"), ("samplerCubeShadow(", "vec3(0.0)")];
        let (_, zero) = shapes.into_iter().find(|(sampler, _)| rest.starts_with(sampler))?;
        let mut depth = 0;
        let (level, _) = rest
            .char_indices()
            .filter(|(_, it)| {
                depth += i32::from(*it == '(') - i32::from(*it == ')');
                (depth, *it) == (0, ',')
            })
            .nth(1)?;
        let after = rest[level..].strip_prefix(", 0.0").filter(|after| after.starts_with([',', ')']))?;
        Some(format!("textureGrad{suffix}({}, {zero}, {zero}{after}", &rest[..level]))
    };
    let mut pieces = glsl.split("textureLod");
    let head = pieces.next().unwrap_or_default().replace(NEEDED, &NEEDED.replace("require", "enable"));
    pieces.fold(head, |text, call| text + &rewrite(call).unwrap_or_else(|| format!("textureLod{call}")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_shadow_reads_of_level_0_get_derivatives() {
        let text = |behaviour: &str, function: &str, level: &str| {
            format!(
                "#extension GL_EXT_texture_shadow_lod : {behaviour}
                {function}Offset(sampler2DArrayShadow(t, s), vec4(f(a, 0.0), 0.0, b), {level}, ivec2(1, 0));
                textureLod(samplerCubeShadow(t, s), p, 0.05) + textureLod(sampler2D(t, s), p, 0.0);"
            )
        };
        let plain = super::with_plain_shadow_reads(text("require", "textureLod", "0.0"));
        assert_eq!(plain, text("enable", "textureGrad", "vec2(0.0), vec2(0.0)"));
    }

    #[test]
    fn floats_are_shortened_and_nothing_else() {
        let rest = " * a.x + 1.0 - 0.10000000000000001lf + 9.9999997473787516e-06 + v[10].y;\n";
        assert_eq!(super::with_short_numbers(&format!("0.054999999701976776123046875{rest}")), format!("0.055{rest}"));
    }
}

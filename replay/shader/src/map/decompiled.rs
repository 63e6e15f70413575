//! The map of decompiled GLSL. Each instruction is given a made-up `OpLine` with its own offset as the number, so the
//! `#line` directives that SPIRV-Cross writes say which instructions went into each line.

use super::outline::{self, Function, Outline};
use super::text::Text;
use super::{Place, Scope, SourceMap, Spot, blocks};
use crate::{EntryPoint, HEADER_WORDS, Instruction, Module};
use spirv::{Op, StorageClass};
use std::collections::HashMap;

/// The module with a line for each instruction, and none of its own; and with a name for each input and resource.
pub(crate) fn numbered(module: &Module, outline: &Outline<'_>) -> Vec<u32> {
    let head = |op: Op, operands: u32| (operands + 1) << 16 | op as u32;
    let mut words = module.words()[..HEADER_WORDS].to_vec();
    let file = words[3];
    words[3] = file.saturating_add(1);
    let (mut in_function, mut previous) = (false, None);
    for instruction in module.instructions().filter(|it| !outline.is_remark(it)) {
        // SPIRV-Cross makes one `barrier()` of these two only if nothing is between them.
        let is_paired = previous == Some(Op::MemoryBarrier) && instruction.op == Some(Op::ControlBarrier);
        in_function &= instruction.op != Some(Op::FunctionEnd);
        if in_function && outline.does_work(&instruction) && !is_paired {
            words.extend([head(Op::Line, 3), file, instruction.offset as u32, 0]);
        }
        words.extend(&module.words()[instruction.offset..instruction.end()]);
        if instruction.op == Some(Op::MemoryModel) {
            words.extend([head(Op::String, 2), file, u32::from(b'x')]);
            for (&id, name) in outline.stand_ins.iter().filter(|(id, _)| !outline.built_ins.contains_key(&(**id, None)))
            {
                // A block whose type has no name would take the variable's for it.
                let block = unnamed_block(outline, id).map(|block| (block, format!("Block{block}")));
                for (id, name) in block.into_iter().chain([(id, name.clone())]) {
                    let name = crate::module::literal(&name);
                    words.extend([head(Op::Name, 1 + name.len() as u32), id].into_iter().chain(name));
                }
            }
        }
        in_function |= instruction.op == Some(Op::Function);
        previous = instruction.op;
    }
    words
}

/// The struct that a variable holds, or holds an array of.
fn unnamed_block(outline: &Outline<'_>, variable: u32) -> Option<u32> {
    let pointee = outline.declared(outline.declarations.get(&variable)?.word(0), Op::TypePointer)?.word(2);
    let array = outline.declared(pointee, Op::TypeArray).or(outline.declared(pointee, Op::TypeRuntimeArray));
    let block = array.map_or(pointee, |array| array.word(1));
    (outline.declared(block, Op::TypeStruct).is_some() && outline.name(block).is_none()).then_some(block)
}

/// The text without its directives, and what they said.
#[derive(Default)]
struct Lines {
    text: String,
    /// By offset. `None` for an instruction that makes no line, or is written out in several places.
    of: HashMap<usize, Option<u32>>,
    /// Each loop's line, and the last instruction before the loop. SPIRV-Cross writes no directives in its head.
    loops: Vec<(u32, usize)>,
}

impl Lines {
    fn read(glsl: &str) -> Self {
        let (mut lines, mut pending, mut last, mut number) = (Self::default(), Vec::new(), 0, 0);
        let mut open_loops = HashMap::new();
        for line in glsl.lines().filter(|line| !line.contains("GL_GOOGLE_cpp_style_line_directive")) {
            if let Some(offset) = line.strip_prefix("#line ").and_then(|rest| rest.split(' ').next()?.parse().ok()) {
                pending.push(offset);
                last = offset;
                continue;
            }
            number += 1;
            lines.text.extend([line, "\n"]);
            let code = line.trim_start();
            let indent = line.len() - code.len();
            let first = code.split(' ').next().unwrap_or_default();
            match first {
                "for" | "while" => lines.loops.push((number, last)),
                "do" => _ = open_loops.insert(indent, last),
                "}" if code.starts_with("} while") => {
                    lines.loops.extend(open_loops.remove(&indent).map(|it| (number, it)))
                }
                _ => {}
            }
            let is_declaration =
                code.ends_with(';') && code.contains(' ') && !code.contains(['=', '(']) && first != "return";
            if indent == 0 {
                // A function's first directive is repeated before its signature.
                pending.clear();
            } else if !is_declaration {
                let line = Some(number).filter(|_| !["{", "}", "else", "case", "default:"].contains(&first));
                for offset in pending.drain(..) {
                    lines.of.entry(offset).and_modify(|known| *known = None).or_insert(line);
                }
            }
        }
        lines
    }

    fn place_loop_heads(&mut self, function: &Function<'_>) {
        let blocks = function.body.chunk_by(|_, next| next.op != Some(Op::Label));
        let blocks: HashMap<u32, &[Instruction]> = blocks.map(|block| (block[0].word(0), block)).collect();
        let merge = |label: &u32| blocks.get(label)?.iter().find(|it| it.op == Some(Op::LoopMerge));
        for (line, before) in self.loops.clone() {
            let Ok(branch) = function.body.binary_search_by_key(&before, |it| it.offset) else { continue };
            let mut headers = outline::targets(&function.body[branch]).iter();
            let Some((header, merge)) = headers.find_map(|label| Some((*label, merge(label)?))) else { continue };
            for start in [header, merge.word(1)] {
                let next = |block: &&[Instruction]| match outline::targets(block.last()?) {
                    [only] => blocks.get(only).copied(),
                    _ => None,
                };
                for block in std::iter::successors(blocks.get(&start).copied(), next) {
                    if block.iter().any(|it| self.of.contains_key(&it.offset)) {
                        break;
                    }
                    self.of.extend(block.iter().map(|it| (it.offset, Some(line))));
                }
            }
        }
    }
}

/// `alias` is the name that SPIRV-Cross gave an id, unless that is just its number.
pub(crate) fn read(
    outline: &Outline<'_>,
    entry: &EntryPoint,
    glsl: &str,
    alias: impl Fn(u32) -> Option<String>,
) -> (String, SourceMap) {
    let (mut lines, functions, mut map) = (Lines::read(glsl), outline.reachable(entry), SourceMap::default());
    functions.iter().for_each(|function| lines.place_loop_heads(function));
    let text = Text::new("", &lines.text);
    let name = |id: u32| alias(id).into_iter().chain([format!("_{id}")]).find(|it| text.words.contains(it.as_str()));
    name_globals(&mut map, outline, entry, name);
    for function in &functions {
        let title = if function.id == entry.function { None } else { name(function.id) };
        let scope = map.add_scope(Scope::Function { name: title.unwrap_or_else(|| "main".into()), inlined_at: None });
        let mut variables = HashMap::new();
        for instruction in function.body.iter().filter(|it| !outline.is_remark(it)) {
            let line = lines.of.get(&instruction.offset).copied().flatten().filter(|_| outline.does_work(instruction));
            map.spots.extend(line.map(|line| (instruction.offset, Spot { place: Place { file: 0, line }, scope })));
            let Some((_, id)) = instruction.typed_result() else { continue };
            // A chain of insertions is written as changes to one variable.
            let changed = variables.get(&instruction.word(3)).copied().filter(|&variable: &u32| {
                let target = line.and_then(|line| text.line(line).first()).map(|token| token.text);
                instruction.op == Some(Op::CompositeInsert) && target == Some(&map.variables[variable as usize].name)
            });
            if let Some(variable) = name(id).map(|name| map.add_variable(name, Some(scope))).or(changed) {
                variables.insert(id, variable);
                map.link(instruction.offset, variable, id);
            }
        }
    }
    blocks::add(&mut map, &functions, std::slice::from_ref(&text));
    (lines.text, map)
}

fn name_globals(map: &mut SourceMap, outline: &Outline<'_>, entry: &EntryPoint, name: impl Fn(u32) -> Option<String>) {
    for global in outline.globals(entry) {
        let id = global.word(1);
        let pointee = outline.declared(global.word(0), Op::TypePointer).map_or(0, |pointer| pointer.word(2));
        let element = outline.declared(pointee, Op::TypeArray).map_or(0, |array| array.word(1));
        let vertices = outline.built_ins.contains_key(&(element, Some(0))).then(|| match entry.stage {
            _ if global.word(2) == StorageClass::Input as u32 => "gl_in".into(),
            crate::Stage::TessellationControl => "gl_out".into(),
            _ => outline.name(id).unwrap_or("gl_MeshVerticesEXT").into(),
        });
        let built_in = outline.built_ins.get(&(id, None)).copied().map(outline::glsl_name);
        let unnamed = || if outline.block_of(global).is_some() { String::new() } else { format!("_{id}") };
        map.add_global(built_in.or(vertices).or_else(|| name(id)).unwrap_or_else(unnamed), id);
    }
    for (&id, declared) in outline.declarations.iter().filter(|(_, it)| it.op == Some(Op::TypeStruct)) {
        let member = |index: u32| {
            let own = outline.member_names.get(&(id, index)).filter(|name| !name.is_empty()).cloned();
            let built_in = outline.built_ins.get(&(id, Some(index))).copied().map(outline::glsl_name);
            built_in.or(own).unwrap_or_else(|| format!("_m{index}"))
        };
        map.member_names.insert(id, (0..declared.rest(1).len() as u32).map(member).collect());
    }
}

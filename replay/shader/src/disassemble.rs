//! SPIR-V as text, with names in place of ids.

use crate::map::{Outline, Place, Scope, SourceMap, Spot};
use crate::{EntryPoint, Instruction, Module};
use rspirv::grammar::OperandKind as Kind;
use spirv::Op;
use std::collections::{HashMap, HashSet};

/// Longer strings, which are source, and longer names are cut.
const LONGEST_STRING: usize = 80;
const LONGEST_NAME: usize = 48;

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disassembled {
    pub offset: usize,
    pub text: String,
    /// It only tells of the source: a name, a line, a scope and the like.
    pub is_debug_information: bool,
}

impl Module {
    /// It cannot fail: what is not known stands as numbers.
    pub fn disassemble(&self) -> Vec<Disassembled> {
        let outline = Outline::new(self);
        let (writer, mut in_function) = (Writer::new(&outline), false);
        let line = |instruction: Instruction| {
            in_function &= instruction.op != Some(Op::FunctionEnd);
            let indent = if in_function && instruction.op != Some(Op::Label) { "  " } else { "" };
            in_function |= instruction.op == Some(Op::Function);
            let is_debug_information = outline.is_remark(&instruction) || instruction.op.is_some_and(Op::is_debug);
            let text = format!("{indent}{}", writer.write(&instruction));
            Disassembled { offset: instruction.offset, text, is_debug_information }
        };
        self.instructions().map(line).collect()
    }

    /// The map in which each line of [`Self::disassemble`] is a line of source, and each result a variable.
    pub fn map_disassembly(&self, entry: &EntryPoint) -> SourceMap {
        let (outline, mut map) = (Outline::new(self), SourceMap::default());
        let writer = Writer::new(&outline);
        let lines: HashMap<usize, u32> = self.instructions().map(|it| it.offset).zip(1..).collect();
        for global in outline.globals(entry) {
            map.add_global(writer.name(global.word(1)), global.word(1));
        }
        for function in outline.reachable(entry) {
            let scope = map.add_scope(Scope::Function { name: writer.name(function.id), inlined_at: None });
            for instruction in function.body.iter().filter(|it| !outline.is_remark(it)) {
                if outline.does_work(instruction) {
                    let place = Place { file: 0, line: lines[&instruction.offset] };
                    map.spots.insert(instruction.offset, Spot { place, scope });
                }
                if let Some((_, id)) =
                    instruction.typed_result().filter(|it| outline.declared(it.0, Op::TypeVoid).is_none())
                {
                    let variable = map.add_variable(writer.name(id), Some(scope));
                    map.link(instruction.offset, variable, id);
                }
            }
        }
        map
    }
}

struct Writer<'a> {
    outline: &'a Outline<'a>,
    names: HashMap<u32, String>,
}

impl<'a> Writer<'a> {
    fn new(outline: &'a Outline<'a>) -> Self {
        let (mut writer, mut taken) = (Self { outline, names: HashMap::new() }, HashSet::new());
        let mut named: Vec<u32> = outline.names.keys().copied().collect();
        let mut declared: Vec<_> = outline.declarations.iter().collect();
        named.sort_unstable();
        declared.sort_by_key(|(_, it)| it.offset);
        for id in named.into_iter().chain(declared.into_iter().map(|(id, _)| *id)) {
            let own = outline.name(id).map(|name| name.split('(').next().unwrap_or(name).to_owned());
            let Some(name) = own.or_else(|| writer.describe(id)).filter(|_| !writer.names.contains_key(&id)) else {
                continue;
            };
            let plain = |c: char| if c.is_alphanumeric() || ".-".contains(c) { c } else { '_' };
            let name: String = name.chars().take(LONGEST_NAME).map(plain).collect();
            let is_free = name.parse::<u32>().is_err() && taken.insert(name.clone());
            writer.names.insert(id, if is_free { name } else { format!("{name}_{id}") });
        }
        writer
    }

    /// A name for a type, a constant or a variable that has none.
    fn describe(&self, id: u32) -> Option<String> {
        let it = self.outline.declarations.get(&id)?;
        let part = |index| self.names.get(&it.word(index)).cloned().unwrap_or_else(|| it.word(index).to_string());
        let sized = |stem: &str| if it.word(1) == 32 { stem.into() } else { format!("{stem}{}_t", it.word(1)) };
        Some(match it.op? {
            Op::TypeVoid => "void".into(),
            Op::TypeBool => "bool".into(),
            Op::TypeInt => sized(if it.word(2) == 0 { "uint" } else { "int" }),
            Op::TypeFloat => sized("float"),
            Op::TypeVector => format!("{}{}", part(1), it.word(2)),
            Op::TypeMatrix => format!("{}x{}", part(1), it.word(2)),
            Op::TypeArray => format!("array_{}_{}", part(1), self.outline.constant(it.word(2))?),
            Op::TypeRuntimeArray => format!("array_{}", part(1)),
            Op::TypePointer => format!("{}_ptr_{}", enumerant(Kind::StorageClass, it.word(1))?, part(2)),
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::Constant => format!("{}_{}", part(0), self.number(it)),
            Op::ExtInstImport => it.name(1),
            Op::Variable => match self.outline.built_ins.get(&(id, None)) {
                Some(built_in) => format!("{built_in:?}"),
                None => self.outline.name(self.outline.block_of(it)?.word(0))?.into(),
            },
            _ => return None,
        })
    }

    fn name(&self, id: u32) -> String {
        self.names.get(&id).map_or_else(|| format!("%{id}"), |name| format!("%{name}"))
    }

    fn number(&self, constant: &Instruction<'_>) -> String {
        let (low, ty) = (constant.word(2), self.outline.declarations.get(&constant.word(0)));
        let bits = u64::from(low) | u64::from(constant.word(3)) << 32;
        match ty.map(|ty| (ty.op, ty.word(1), ty.word(2))) {
            Some((Some(Op::TypeFloat), 32, _)) => format!("{:?}", f32::from_bits(low)),
            Some((Some(Op::TypeFloat), 64, _)) => format!("{:?}", f64::from_bits(bits)),
            Some((Some(Op::TypeFloat), ..)) => format!("{low:#x}"),
            Some((_, 64, 1)) => (bits as i64).to_string(),
            Some((.., 1)) => (low as i32).to_string(),
            _ => bits.to_string(),
        }
    }

    fn write(&self, instruction: &Instruction<'_>) -> String {
        let mut text = instruction.op.map_or_else(|| format!("Op{}", instruction.opcode), |op| format!("Op{op:?}"));
        for (kind, position) in instruction.operand_kinds() {
            let word = instruction.word(position);
            let operand = match kind {
                Kind::IdResult => {
                    text = format!("{} = {text}", self.name(word));
                    continue;
                }
                Kind::LiteralContextDependentNumber => return format!("{text} {}", self.number(instruction)),
                Kind::IdRef | Kind::IdResultType => Some(self.name(word)),
                Kind::LiteralString => Some(shortened(&instruction.string(position))),
                Kind::LiteralExtInstInteger => self.extended(instruction),
                kind => enumerant(kind, word),
            };
            text.extend([" ", &operand.unwrap_or_else(|| word.to_string())]);
        }
        text
    }

    fn extended(&self, instruction: &Instruction<'_>) -> Option<String> {
        match self.outline.declared(instruction.word(2), Op::ExtInstImport)?.name(1).as_str() {
            "GLSL.std.450" => spirv::GlslStd450Op::from_u32(instruction.word(3)).map(|op| format!("{op:?}")),
            _ => self.outline.debug_op(instruction).map(|op| format!("{op:?}")),
        }
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_STRING) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

fn enumerant(kind: Kind, word: u32) -> Option<String> {
    macro_rules! named {
        ($($value:ident)*; $($flags:ident)*) => {
            match kind {
                $(Kind::$value => spirv::$value::from_u32(word).map(|it| format!("{it:?}")),)*
                $(Kind::$flags => spirv::$flags::from_bits(word).map(|it| flags(it.iter_names().map(|it| it.0))),)*
                Kind::LiteralSpecConstantOpInteger => Op::from_u32(word).map(|it| format!("{it:?}")),
                _ => None,
            }
        };
    }
    named!(
        AddressingModel BuiltIn Capability Decoration Dim ExecutionMode ExecutionModel GroupOperation ImageFormat
        MemoryModel PackedVectorFormat SourceLanguage StorageClass;
        FunctionControl ImageOperands LoopControl MemoryAccess SelectionControl
    )
}

/// `CONST_OFFSET` as the specification writes it: `ConstOffset`.
fn flags<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let word = |word: &str| word.split_at_checked(1).map(|(first, rest)| first.to_owned() + &rest.to_lowercase());
    let names: Vec<String> = names.map(|name| name.split('_').filter_map(word).collect()).collect();
    if names.is_empty() { "None".into() } else { names.join("|") }
}

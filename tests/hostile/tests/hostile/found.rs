//! Input that chance would not make.

use crate::limit_memory;
use framelight_file::{MAX_BLOB_SIZE, Problem, Reader, Writer};
use framelight_hostile::targets::{self, interpret};
use framelight_protocol::{Data, Request, Value};
use framelight_shader::Module;
use framelight_shader::run::Ending;
use framelight_shader::spirv::{MAGIC_NUMBER, Op};

#[test]
fn one_blob_cannot_be_repeated_for_terabytes() {
    limit_memory();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = Writer::create(file.path()).unwrap();
    let numbers = vec![writer.blob(&vec![7; MAX_BLOB_SIZE]).unwrap(); 1 << 20];
    writer.finish().unwrap();
    let reader = Reader::open(file.path()).unwrap();
    assert!(matches!(reader.blobs(&numbers).unwrap_err().problem, Problem::OverLimit(_)));
    assert_eq!(reader.part_of_blobs(&numbers, 1 << 35..(1 << 35) + 2).unwrap(), [7, 7]);
}

#[test]
fn a_message_cannot_nest_without_end() {
    /// The bytes of one level come before those of the innermost value.
    fn reads<T: serde::Serialize + serde::de::DeserializeOwned>(inner: fn() -> T, wrap: fn(T) -> T) -> [bool; 2] {
        let [innermost, wrapped] = [inner(), wrap(inner())].map(|value| postcard::to_stdvec(&value).unwrap());
        let level = wrapped.strip_suffix(&innermost[..]).unwrap();
        [64, 1_000_000].map(|depth| postcard::from_bytes::<T>(&[&level.repeat(depth), &innermost[..]].concat()).is_ok())
    }
    let results = [
        reads(|| Request::Info, |it| Request::Unedited(it.into())),
        reads(|| Request::Info, |it| Request::OfOther { path: "a".into(), request: it.into() }),
        reads(|| Value::Null, |it| Value::Array(vec![it])),
        reads(|| Value::Null, |it| Value::structure("a", vec![framelight_protocol::Field::new("b", it)])),
        reads(|| Data::Undefined, |it| Data::List(vec![it])),
        reads(|| Data::Undefined, |it| Data::Struct(vec![("a".into(), it)])),
    ];
    assert_eq!(results, [[true, false]; 6]);
}

#[test]
fn a_long_chain_of_typed_structs_is_refused() {
    let chain = format!("struct A {{ int a; }}; {}", "struct A { A a[1][1][1]; };".repeat(20_000));
    assert!(!(targets::LAYOUT.check)(chain.as_bytes()));
}

const MAIN: u32 = 1;
const VOID: u32 = 2;
const WORD: u32 = 4;
const ONE: u32 = 5;
/// An array of a million words.
const LARGE: u32 = 7;
const ENTRY: u32 = 8;
const PRIVATE: u32 = 6;

type Code = Vec<(Op, Vec<u32>)>;

/// A compute shader. Ids from 10 on are free.
fn module(globals: Code, body: Code) -> Module {
    let head = [
        (Op::EntryPoint, vec![5, MAIN, u32::from(b'm')]),
        (Op::TypeVoid, vec![VOID]),
        (Op::TypeFunction, vec![3, VOID]),
        (Op::TypeInt, vec![WORD, 32, 0]),
        (Op::Constant, vec![WORD, ONE, 1]),
        (Op::Constant, vec![WORD, 6, 1_000_000]),
        (Op::TypeArray, vec![LARGE, WORD, 6]),
    ];
    let start = [(Op::Function, vec![VOID, MAIN, 0, 3]), (Op::Label, vec![ENTRY])];
    let all = head
        .into_iter()
        .chain(globals)
        .chain(start)
        .chain(body)
        .chain([(Op::Return, vec![]), (Op::FunctionEnd, vec![])]);
    let words = all.flat_map(|(op, operands)| [vec![(operands.len() as u32 + 1) << 16 | op as u32], operands].concat());
    Module::from_words([MAGIC_NUMBER, 0x1_0000, 0, 20_000, 0].into_iter().chain(words).collect()).unwrap()
}

#[test]
fn a_shader_cannot_make_values_without_bound() {
    limit_memory();
    let pair = || (Op::TypeStruct, vec![10, WORD, WORD]);
    let doubling =
        |op| (11..80).map(move |id| (op, [vec![10, id], vec![if id == 11 { ONE } else { id - 1 }; 2]].concat()));
    let holds_itself = vec![
        (Op::TypeStruct, vec![10, 10]),
        (Op::TypeForwardPointer, vec![10, 5349]),
        (Op::ConstantNull, vec![10, 11]),
    ];
    let shared = (11..10_000).map(|id| (Op::Variable, vec![10, id, 4]));
    let stored_in_itself =
        vec![(Op::Load, vec![10, 14, 13]), (Op::AccessChain, vec![12, 15, 13, ONE]), (Op::Store, vec![15, 14])];
    let variable = vec![
        pair(),
        (Op::TypePointer, vec![11, PRIVATE, 10]),
        (Op::TypePointer, vec![12, PRIVATE, WORD]),
        (Op::Variable, vec![11, 13, PRIVATE]),
    ];
    let vectors = vec![(Op::TypeVector, vec![10, WORD, 100_000]), (Op::ConstantNull, vec![10, 11])];
    let cases: [(Code, Code, &str); 8] = [
        (holds_itself, vec![], "OpTypeStruct"),
        ([pair()].into_iter().chain(doubling(Op::ConstantComposite)).collect(), vec![], "OpConstantComposite"),
        (vec![pair()], doubling(Op::CompositeConstruct).collect(), "OpCompositeConstruct"),
        ((10..10_000).map(|id| (Op::ConstantNull, vec![LARGE, id])).collect(), vec![], "too large"),
        ([(Op::TypePointer, vec![10, 4, LARGE])].into_iter().chain(shared).collect(), vec![], "too large"),
        (vectors.clone(), vec![(Op::CompositeConstruct, [vec![LARGE, 12], vec![11; 60_000]].concat())], "too large"),
        (vectors, vec![(Op::OuterProduct, vec![10, 12, 11, 11])], "OpOuterProduct"),
        (variable, stored_in_itself, "OpStore"),
    ];
    assert_eq!(interpret(&module(vec![], vec![])), Some(Ending::Returned));
    for (globals, body, cause) in cases {
        let ending = interpret(&module(globals, body));
        assert!(matches!(&ending, Some(Ending::Failed(reason)) if reason.contains(cause)), "{cause}: {ending:?}");
    }
}

#[test]
fn a_long_name_is_not_copied_for_each_use() {
    limit_memory();
    let name = [vec![10], vec![u32::from_le_bytes(*b"long"); 60_000], vec![0]].concat();
    let uses = vec![(Op::Source, vec![2, 450, 10]); 30_000];
    let source = module([(Op::String, name)].into_iter().chain(uses).collect(), vec![]).embedded_source();
    assert_eq!(source.missing, ["long".repeat(256)]);
}

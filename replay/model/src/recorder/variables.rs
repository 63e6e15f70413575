//! The source's variables, and what is assigned to them.

use framelight_protocol::{Assignment, Data, Variable, VariableClass};
use framelight_shader::map::{Link, SourceMap};
use framelight_shader::run::{Inspect, Names, Seen, Shown};
use framelight_shader::spirv::StorageClass;
use framelight_shader::{Scalar, ScalarKind};
use rustc_hash::FxHashMap;

pub fn data(scalar: Scalar, bits: Option<u64>) -> Data {
    let (Some(bits), spare) = (bits, 64 - 8 * scalar.bytes) else { return Data::Undefined };
    match (scalar.kind, scalar.bytes) {
        (ScalarKind::Bool, _) => Data::Bool(bits != 0),
        (ScalarKind::Uint, _) => Data::Uint(bits),
        (ScalarKind::Int, _) => Data::Int((bits << spare).cast_signed() >> spare),
        (ScalarKind::Float, 2) => Data::Float(half::f16::from_bits(bits as u16).into()),
        (ScalarKind::Float, 4) => Data::Float(f32::from_bits(bits as u32)),
        (ScalarKind::Float, _) => Data::Double(f64::from_bits(bits)),
    }
}

/// A variable of the source that lives in one of the module's.
struct Resident {
    variable: u32,
    path: Vec<u32>,
    /// A local is not shown until it is first set, and this is what it holds until then.
    unset: Option<Data>,
}

pub struct Variables<'a> {
    map: &'a SourceMap,
    names: &'a Names,
    pub all: Vec<Variable>,
    pub changes: Vec<Assignment>,
    /// By the map's number and the call.
    numbers: FxHashMap<(u32, Option<u32>), u32>,
    homes: FxHashMap<u32, Vec<Resident>>,
}

impl<'a> Variables<'a> {
    pub fn new(map: &'a SourceMap, names: &'a Names) -> Self {
        Self {
            map,
            names,
            all: Vec::new(),
            changes: Vec::new(),
            numbers: FxHashMap::default(),
            homes: FxHashMap::default(),
        }
    }

    /// `owner` is a local's call and scope.
    pub fn link(&mut self, link: &Link, owner: Option<(u32, u32)>, lane: &mut dyn Inspect) {
        let Some(source) = self.map.variables.get(link.variable as usize) else { return };
        let Some(Seen { value, type_name, home }) = lane.look(link.id) else { return };
        let class = match (owner, home.as_ref().map(|it| it.1)) {
            (Some((call, scope)), _) => VariableClass::Local { call, scope },
            (_, Some(StorageClass::Input)) => VariableClass::Input,
            (_, Some(StorageClass::Output)) => VariableClass::Output,
            (_, Some(StorageClass::Private | StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT)) => {
                VariableClass::Global
            }
            _ => VariableClass::Resource,
        };
        let (value, home) = (convert(&value), home.map(|(root, _, path)| (root, path)));
        if let (Data::Struct(members), Some((root, path)), "") = (&value, &home, source.name.as_str()) {
            for (index, (name, value)) in (0..).zip(members) {
                let variable = self.add(Variable { name: name.clone(), type_name: String::new(), class });
                self.settle(variable, Some((*root, [&path[..], &[index]].concat())), value.clone(), false);
            }
            return;
        }
        let key = (link.variable, owner.map(|(call, _)| call));
        let known = self.numbers.get(&key).copied();
        let type_name = if link.path.is_empty() { type_name } else { String::new() };
        let name = self.names.of_global(link.id).filter(|_| matches!(class, VariableClass::Output));
        let name = name.unwrap_or(&source.name);
        let variable = known.unwrap_or_else(|| self.add(Variable { name: name.into(), type_name, class }));
        self.numbers.insert(key, variable);
        if link.path.is_empty() {
            return self.settle(variable, home, value, owner.is_some());
        }
        // An optimiser has split the variable, and its whole shape is not known.
        let holder =
            |value, index: &u32| Data::List([vec![Data::Undefined; *index.min(&64) as usize], vec![value]].concat());
        if known.is_none() {
            let widest = self.map.links.values().flatten().filter(|other| other.variable == link.variable);
            let widest = widest.map(|other| &other.path).max().unwrap_or(&link.path);
            self.changes.push(Assignment {
                variable,
                path: Vec::new(),
                value: widest.iter().rev().fold(Data::Undefined, holder),
            });
        }
        self.changes.push(Assignment { variable, path: link.path.clone(), value });
    }

    fn add(&mut self, variable: Variable) -> u32 {
        self.all.push(variable);
        self.all.len() as u32 - 1
    }

    fn settle(&mut self, variable: u32, home: Option<(u32, Vec<u32>)>, value: Data, may_wait: bool) {
        let waits = may_wait && home.is_some() && is_undefined(&value);
        if let Some((root, path)) = home {
            let residents = self.homes.entry(root).or_default();
            residents.retain(|resident| resident.variable != variable);
            residents.push(Resident { variable, path, unset: waits.then(|| value.clone()) });
        }
        self.changes.extend((!waits).then_some(Assignment { variable, path: Vec::new(), value }));
    }

    pub fn store(&mut self, root: u32, path: &[u32], value: &Shown) {
        for resident in self.homes.get_mut(&root).into_iter().flatten() {
            let (path, part) = match path.strip_prefix(&resident.path[..]) {
                Some(rest) => (rest.to_vec(), Some(value)),
                None => (Vec::new(), resident.path.strip_prefix(path).and_then(|rest| part_of(value, rest))),
            };
            let (Some(part), variable) = (part, resident.variable) else { continue };
            let unset = resident.unset.take().filter(|_| !path.is_empty());
            self.changes.extend(unset.map(|value| Assignment { variable, path: Vec::new(), value }));
            self.changes.push(Assignment { variable, path, value: convert(part) });
        }
    }

    /// The call has returned.
    pub fn forget(&mut self, call: u32) {
        let is_its = |it: &Resident| matches!(self.all[it.variable as usize].class, VariableClass::Local { call: own, .. } if own == call);
        self.homes.values_mut().for_each(|residents| residents.retain(|resident| !is_its(resident)));
    }
}

fn part_of<'s>(whole: &'s Shown, path: &[u32]) -> Option<&'s Shown> {
    path.iter().try_fold(whole, |value, &index| match value {
        Shown::List(parts) => parts.get(index as usize),
        Shown::Struct(members) => members.get(index as usize).map(|(_, value)| value),
        _ => None,
    })
}

fn is_undefined(value: &Data) -> bool {
    match value {
        Data::List(parts) => parts.iter().all(|part| is_undefined(part) || matches!(part, Data::Text(_))),
        Data::Struct(members) => members.iter().all(|(_, value)| is_undefined(value)),
        _ => *value == Data::Undefined,
    }
}

fn convert(value: &Shown) -> Data {
    match value {
        Shown::Number(scalar, bits) => data(*scalar, *bits),
        Shown::Text(text) => Data::Text(text.clone()),
        Shown::List(parts) => Data::List(parts.iter().map(convert).collect()),
        Shown::Struct(members) => {
            Data::Struct(members.iter().map(|(name, value)| (name.clone(), convert(value))).collect())
        }
    }
}

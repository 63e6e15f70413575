//! The functions in a symbol table.

use crate::elf::Elf;
use object::{Object, ObjectSymbol, SymbolIndex, SymbolKind};
use std::ops::Range;

pub struct Table {
    pub elf: Elf,
    is_dynamic: bool,
    /// By their starts.
    functions: Vec<(Range<u64>, SymbolIndex)>,
}

impl Table {
    /// That of a stripped file has only the functions that it exports.
    pub fn of(elf: Elf) -> Option<Self> {
        let (file, is_dynamic) = (elf.parsed()?, !elf.has_symbol_table());
        let symbols = if is_dynamic { file.dynamic_symbols() } else { file.symbols() };
        let mut functions: Vec<_> = symbols
            .filter(|symbol| symbol.kind() == SymbolKind::Text && !symbol.is_undefined() && symbol.size() > 0)
            .map(|symbol| (symbol.address()..symbol.address().saturating_add(symbol.size()), symbol.index()))
            .collect();
        functions.sort_by_key(|(addresses, _)| addresses.start);
        Some(Self { elf, is_dynamic, functions })
    }

    /// Only a function that holds the address counts: the nearest one before it is most often another.
    pub fn name_at(&self, address: u64) -> Option<String> {
        let after = self.functions.partition_point(|(addresses, _)| addresses.start <= address);
        let (_, index) = self.functions[..after].last().filter(|(addresses, _)| addresses.contains(&address))?;
        let file = self.elf.parsed()?;
        let table = if self.is_dynamic { file.dynamic_symbol_table() } else { file.symbol_table() }?;
        let symbol = object::ObjectSymbolTable::symbol_by_index(&table, *index).ok()?;
        Some(String::from_utf8_lossy(symbol.name_bytes().ok()?).into())
    }
}

//! Buffers as tables: layouts from shaders, from an event's state and from typed declarations, and the rows in them.

mod bound;
mod columns;
mod declarations;
mod packing;
mod rows;
mod type_names;

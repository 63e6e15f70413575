//! The generator's output, and the macros that it is written in.

/// An enum whose variants are Vulkan's names, in sorted order.
macro_rules! named {
    ($enum:ident; $($variant:ident,)*) => {
        #[allow(non_camel_case_types, clippy::enum_variant_names, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum $enum { $($variant,)* }

        impl $enum {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn as_str(self) -> &'static str {
                static NAMES: &[&str] = &[$(stringify!($variant),)*];
                NAMES[self as usize].trim_start_matches("r#")
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.binary_search_by_key(&name, |variant| variant.as_str()).ok().map(|index| Self::ALL[index])
            }
        }

        impl std::fmt::Debug for $enum {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(self.as_str())
            }
        }
    };
}

/// Field names are constants and not variants, as a variable named like a variant of its type is an error.
macro_rules! field_names {
    ($($name:ident,)*) => {
        #[allow(dead_code)]
        mod private {
            named! { Name; $($name,)* }
        }

        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct Name(private::Name);

        #[allow(non_upper_case_globals)]
        impl Name {
            $(pub const $name: Self = Self(private::Name::$name);)*

            pub fn as_str(self) -> &'static str {
                self.0.as_str()
            }
        }

        impl std::fmt::Debug for Name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(self.as_str())
            }
        }
    };
}

/// For each C signature, a function that packs its arguments into slots and one that unpacks them.
macro_rules! signatures {
    ($($name:ident($($argument:ident: $class:ty),*) -> $returns:ty;)*) => {$(
        #[allow(clippy::unused_unit)]
        pub(crate) mod $name {
            use crate::command::{Entry, Function, Interceptor, Slot};
            use crate::flat::{Flat, FlatCall};

            pub(crate) unsafe extern "system" fn receive<I: Interceptor, const ENTRY: u16>(
                $($argument: $class),*
            ) -> $returns {
                // SAFETY: the program passed these arguments to this entry, whose command has this signature.
                unsafe {
                    if let Some(flat) = const { &Flat::of_entry(Entry(ENTRY)) } {
                        let (entry, command) = (Entry(ENTRY), const { Entry(ENTRY).command() });
                        let call = FlatCall { entry, command, slots: [$($argument.to_slot()),*], flat };
                        let forward = |function| invoke(function, &[$($argument.to_slot()),*]);
                        if let Some(result) = I::intercept_flat(call, forward) {
                            return Slot::from_slot(result);
                        }
                    }
                    Slot::from_slot(I::intercept(Entry(ENTRY), &[$($argument.to_slot()),*]))
                }
            }

            #[inline]
            pub(crate) unsafe fn invoke(function: Function, slots: &[u64]) -> u64 {
                let &[$($argument),*] = slots else { panic!("wrong number of arguments") };
                // SAFETY: the caller vouches that the function is this command's, and so has this signature.
                unsafe {
                    let function: unsafe extern "system" fn($($class),*) -> $returns = std::mem::transmute(function);
                    function($(Slot::from_slot($argument)),*).to_slot()
                }
            }
        }
    )*};
}

macro_rules! entry_points {
    ($($entry:literal $signature:ident,)*) => {
        pub(crate) fn entry_point<I: crate::Interceptor>(entry: crate::Entry) -> *const () {
            [$($signature::receive::<I, $entry> as *const (),)*][entry.index()]
        }
    };
}

mod prelude {
    pub(super) use crate::command::{Definition, Scope, command};
    pub(super) use crate::tables::{Enumeration, Extension, Record, enumeration, extension, field, record};
    pub(super) use crate::tables::{Length::*, Shape::*, Type::*};
    pub(super) use crate::{Handle as H, Struct as S, f};
}

#[rustfmt::skip]
pub(crate) mod commands;
#[rustfmt::skip]
pub(crate) mod enums;
#[rustfmt::skip]
pub(crate) mod extensions;
#[rustfmt::skip]
pub(crate) mod formats;
#[rustfmt::skip]
pub(crate) mod handles;
#[rustfmt::skip]
pub(crate) mod names;
#[rustfmt::skip]
pub(crate) mod signatures;
#[rustfmt::skip]
pub(crate) mod structs;

//! Makes the schema's calls on the replay's device.

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use framelight_schema::{Call, Command, Function};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

pub struct Functions {
    gpu: Rc<Gpu>,
    found: RefCell<FxHashMap<Command, Function>>,
}

impl Functions {
    pub fn new(gpu: &Rc<Gpu>) -> Self {
        Self { gpu: gpu.clone(), found: RefCell::default() }
    }

    /// Aliases come first: a device answers to one only if its extension is on, but may to a core name too new to use.
    pub fn get(&self, command: Command) -> Result<Function> {
        if let Some(&function) = self.found.borrow().get(&command) {
            return Ok(function);
        }
        let names: Vec<_> = command.entries().map(|entry| entry.name()).collect();
        let function = names.iter().rev().find_map(|name| self.gpu.function(name)).ok_or_else(|| {
            let (gpu, name) = (&self.gpu.traits.name, command.as_str());
            Error::Unsupported(format!(
                "the capture calls {name}, which {gpu} lacks; replay it on a device that has it"
            ))
        })?;
        self.found.borrow_mut().insert(command, function);
        Ok(function)
    }

    /// Records a command of the capture whose handles have been mapped.
    pub fn record(&self, call: Call) -> Result<()> {
        // SAFETY: the arguments are the program's own, which were valid when it made the call.
        unsafe { self.record_with(call.command(), &call.slots()[1..]) }
    }

    /// Records a command, given its arguments after the command buffer.
    ///
    /// # Safety
    /// They are valid for it.
    pub unsafe fn record_with(&self, command: Command, arguments: &[u64]) -> Result<()> {
        const MOST_ARGUMENTS: usize = 16;
        let mut slots = [0; MOST_ARGUMENTS];
        slots[0] = ash::vk::Handle::as_raw(self.gpu.commands());
        slots[1..=arguments.len()].copy_from_slice(arguments);
        // SAFETY: the function is this command's; the caller vouches for the arguments.
        unsafe { command.invoke(self.get(command)?, &slots[..=arguments.len()]) };
        Ok(())
    }
}

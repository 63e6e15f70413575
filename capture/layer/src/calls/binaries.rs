//! Pipeline binaries. A pipeline that is made from them need not name its shaders, so the layer lets a program use only
//! binaries whose SPIR-V it has seen in this process, and records such a pipeline as if it had been made from that.

use super::create::stages_of;
use crate::device::Device;
use crate::intercept::Intercepted;
use crate::track::{Object, Registry};
use crate::{link, slot_of};
use ash::vk;
use framelight_schema::{Call, Calls, Command, Entry, Struct, Value, ValueMut, f};
use framelight_state::Id;
use framelight_state::spirv::Stores;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

const BINARY_MISSING: vk::Result = vk::Result::from_raw(1_000_483_000);

/// Binaries may go from one device to another, so this is the process's.
static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

type Key = Vec<u8>;
type Code = Arc<[u32]>;

#[derive(Default)]
struct Known {
    /// The code of each stage, by the keys of all of a pipeline's binaries: two pipelines may share some.
    pipelines: FxHashMap<Vec<Key>, Vec<Code>>,
    keys: FxHashSet<Key>,
    codes: FxHashSet<Code>,
}

impl Known {
    fn add(&mut self, keys: Vec<Key>, stages: Vec<Code>) {
        let share = |code: Code| {
            self.codes.insert(code.clone());
            self.codes.get(&code).cloned().unwrap_or(code)
        };
        let stages = stages.into_iter().map(share).collect();
        self.keys.extend(keys.iter().cloned());
        self.pipelines.insert(keys, stages);
    }
}

/// Gives each process a global key of its own, which tells the program that the binaries that it stored are stale.
pub fn get_key(intercepted: &Intercepted) {
    static SALT: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    if intercepted.call.get(f::pPipelineCreateInfo).is_null() && intercepted.forward() {
        let key = intercepted.call.get(f::pPipelineKey);
        for (index, byte) in bytes_of(key).into_iter().enumerate() {
            // SAFETY: the byte lies in the program's key, which the driver has just written.
            unsafe { key.get(f::key).as_ptr::<u8>().cast_mut().add(index).write(byte ^ SALT.hash_one(index) as u8) };
        }
    }
}

pub fn create(device: &Device, intercepted: &Intercepted) {
    let (info, output) = (intercepted.call.get(f::pCreateInfo), intercepted.call.get(f::pBinaries));
    let stored = info.get(f::pKeysAndDataInfo).get(f::pPipelineBinaryKeys);
    if !info.get(f::pPipelineCreateInfo).is_null() {
        // The driver's own cache may always miss.
        refuse(intercepted, output, BINARY_MISSING);
    } else if stored.iter().any(|key| !KNOWN.lock().keys.contains(&bytes_of(key))) {
        link::notice(
            "The program loaded pipeline binaries from another run without checking the global key. They hold no \
             SPIR-V, so they were refused; if the program fails, clear its pipeline cache.",
        );
        refuse(intercepted, output, vk::Result::ERROR_INITIALIZATION_FAILED);
    } else if intercepted.forward() && !output.get(f::pPipelineBinaries).is_empty() {
        let pipeline = device.state.lock().objects.named_by(info.get(f::pipeline)).cloned();
        if let Some(pipeline) = pipeline {
            let keys = keys_of(device, output.get(f::pPipelineBinaries));
            KNOWN.lock().add(keys, code_of(&pipeline));
        }
    }
}

fn refuse(intercepted: &Intercepted, output: Value, result: vk::Result) {
    // SAFETY: the handles and their count are the program's outputs.
    unsafe {
        output.get(f::pPipelineBinaries).iter().for_each(|handle| handle.as_ptr::<u64>().cast_mut().write(0));
        output.get(f::pipelineBinaryCount).as_ptr::<u32>().cast_mut().write(0);
    }
    intercepted.answer(result);
}

fn bytes_of(key: Value) -> Key {
    key.get(f::key).bytes().iter().take(key.get(f::keySize).u32() as usize).copied().collect()
}

fn keys_of(device: &Device, binaries: Value) -> Vec<Key> {
    const DATA_INFO: u64 = 1_000_483_006;
    const BINARY_KEY: u64 = 1_000_483_003;
    let key_of = |binary: Value| {
        let (info, mut key, mut size) = ([DATA_INFO, 0, binary.handle()], [BINARY_KEY, 0, 0, 0, 0, 0, 0], 0usize);
        let arguments = [slot_of(&info), (&raw mut key) as u64, (&raw mut size) as u64, 0];
        // SAFETY: the binary is live, and the arrays are a `VkPipelineBinaryDataInfoKHR` and a `VkPipelineBinaryKeyKHR`.
        unsafe {
            device.invoke(Command::vkGetPipelineBinaryDataKHR, &arguments);
            bytes_of(Value::from_struct(Struct::VkPipelineBinaryKeyKHR, &key))
        }
    };
    binaries.iter().map(key_of).collect()
}

fn code_of(pipeline: &Object) -> Vec<Code> {
    let code = |stage: Value| {
        let module = pipeline.parents.iter().find(|parent| parent.id == stage.get(f::module).handle());
        let info = module.map_or(stage.next(Struct::VkShaderModuleCreateInfo), |it| it.creation().get(f::pCreateInfo));
        info.get(f::pCode).iter().map(Value::u32).collect()
    };
    stages_of(pipeline.creation().get(f::pCreateInfos).at(pipeline.index as usize)).iter().map(code).collect()
}

/// Changes the record of a call, so that the pipelines that it made name neither binaries nor identifiers. Returns the
/// modules that stand in for those, which the driver knows nothing of and which the caller destroys.
pub fn restore_shaders(device: &Device, objects: &mut Registry, call: Call, record: &mut Calls) -> Vec<Id> {
    let mut modules = Vec::new();
    let made = call.get(f::pCreateInfos).iter().zip(call.get(f::pPipelines).iter()).enumerate();
    for (index, (info, _)) in made.filter(|(_, (_, pipeline))| pipeline.bool()) {
        let binaries = info.next(Struct::VkPipelineBinaryInfoKHR).get(f::pPipelineBinaries);
        let keys = (!binaries.is_empty()).then(|| keys_of(device, binaries));
        let codes = keys.and_then(|keys| KNOWN.lock().pipelines.get(&keys).cloned()).unwrap_or_default();
        let stand_ins: Vec<_> = codes.iter().map(|code| add_module(objects, code)).collect();
        name_modules(record.edit(0).get(f::pCreateInfos).at(index), &stand_ins);
        modules.extend(stand_ins);
    }
    modules
}

fn name_modules(mut info: ValueMut, modules: &[Id]) {
    info.remove_next(Struct::VkPipelineBinaryInfoKHR);
    let field = if info.read().get(f::stage).is_null() { f::pStages } else { f::stage };
    let mut modules = modules.iter();
    info.get(field).for_each(|mut stage| {
        stage.remove_next(Struct::VkPipelineShaderStageModuleIdentifierCreateInfoEXT);
        if let Some(module) = modules.next() {
            stage.remove_next(Struct::VkShaderModuleCreateInfo);
            stage.get(f::module).set(*module);
        }
    });
}

fn add_module(objects: &mut Registry, code: &Code) -> Id {
    // No handle of the driver's is the address of the layer's own memory.
    let (info, handle) = (vk::ShaderModuleCreateInfo::default().code(code), slot_of(&**code));
    let arguments = [objects.device.handle, slot_of(&info), 0, slot_of(&handle)];
    let Some(entry) = Entry::from_name("vkCreateShaderModule") else { return 0 };
    // SAFETY: these are the command's arguments, as they are once it has returned.
    let call = unsafe { Call::from_program(entry, &arguments) };
    let (record, _) = objects.create(call, vec![Stores::of(call.get(f::pCreateInfo).get(f::pCode).bytes())]);
    record.get(0).and_then(|call| call.created().next()).unwrap_or(0)
}

#[test]
fn a_stand_in_gives_a_pipeline_its_code() {
    let entry = |name| Entry::from_name(name).unwrap();
    let (device_info, device, pipeline) = (vk::DeviceCreateInfo::default(), 1u64, 2u64);
    let device_arguments = [0, slot_of(&device_info), 0, slot_of(&device)];
    let binaries = [1_000_483_002, 0, 0, 0u64];
    let info = vk::ComputePipelineCreateInfo { p_next: binaries.as_ptr().cast(), ..Default::default() };
    let arguments = [device, 0, 1, slot_of(&info), 0, slot_of(&pipeline)];
    // SAFETY: these are the commands' arguments, and the chain is an empty `VkPipelineBinaryInfoKHR`.
    let (device_call, call) = unsafe {
        let device_call = Call::from_program(entry("vkCreateDevice"), &device_arguments);
        (device_call, Call::from_program(entry("vkCreateComputePipelines"), &arguments))
    };
    let mut objects = Registry::new(Object::root(framelight_schema::Handle::Device, device_call, None));
    let code: Code = Arc::new([0x0723_0203, 0x1_0000, 0, 1, 0]);
    let (module, mut record) = (add_module(&mut objects, &code), objects.identify(call));
    assert_eq!(record.get(0).unwrap().get(f::pCreateInfos).chain().count(), 1);
    name_modules(record.edit(0).get(f::pCreateInfos).at(0), &[module]);
    let made = objects.create_from(record, call, Vec::new()).1;
    objects.forget(module);
    assert_eq!(made[0].creation().get(f::pCreateInfos).chain().count(), 0);
    assert_eq!(code_of(&made[0]), [code]);
}

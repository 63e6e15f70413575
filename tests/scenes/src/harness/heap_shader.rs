//! A compute shader that indexes the resource heap itself, assembled here as older compilers cannot make one.

use super::heaps::SLOT;

fn text(string: &str) -> Vec<u32> {
    let mut bytes = string.as_bytes().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// Adds `amount` to the first texel of the `r32ui` storage image in a slot.
pub fn add_to_image(slot: u32, amount: u32) -> Vec<u8> {
    let [main, heap, void, function, uint, pair, quad, image, array, pointer] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
    let [stride, index, step, steps, origin, label, place, loaded, old, new] = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20];
    let instructions: &[(u32, &[u32])] = &[
        (17, &[1]),    // OpCapability Shader
        (17, &[4473]), // OpCapability UntypedPointersKHR
        (17, &[5128]), // OpCapability DescriptorHeapEXT
        (10, &text("SPV_KHR_untyped_pointers")),
        (10, &text("SPV_EXT_descriptor_heap")),
        (14, &[0, 1]),                                             // OpMemoryModel Logical GLSL450
        (15, &[vec![5, main], text("main"), vec![heap]].concat()), // OpEntryPoint GLCompute
        (16, &[main, 17, 1, 1, 1]),                                // OpExecutionMode LocalSize
        (71, &[heap, 11, 5123]),                                   // OpDecorate BuiltIn ResourceHeapEXT
        (332, &[array, 5124, stride]),                             // OpDecorateId ArrayStrideIdEXT
        (19, &[void]),
        (33, &[function, void]),
        (21, &[uint, 32, 0]),
        (23, &[pair, uint, 2]),
        (23, &[quad, uint, 4]),
        (43, &[uint, stride, SLOT]), // OpConstant
        (43, &[uint, index, slot]),
        (43, &[uint, step, amount]),
        (44, &[quad, steps, step, step, step, step]),
        (46, &[pair, origin]),                   // OpConstantNull
        (25, &[image, uint, 1, 0, 0, 0, 2, 33]), // OpTypeImage 2D, for storage, R32ui
        (29, &[array, image]),                   // OpTypeRuntimeArray
        (4417, &[pointer, 0]),                   // OpTypeUntypedPointerKHR UniformConstant
        (4418, &[pointer, heap, 0]),             // OpUntypedVariableKHR
        (54, &[void, main, 0, function]),        // OpFunction
        (248, &[label]),
        (4419, &[pointer, place, array, heap, index]), // OpUntypedAccessChainKHR
        (61, &[image, loaded, place]),                 // OpLoad
        (98, &[quad, old, loaded, origin]),            // OpImageRead
        (128, &[quad, new, old, steps]),               // OpIAdd
        (99, &[loaded, origin, new]),                  // OpImageWrite
        (253, &[]),
        (56, &[]),
    ];
    let mut words = vec![0x0723_0203, 0x1_0600, 0, new + 1, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(*operands);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

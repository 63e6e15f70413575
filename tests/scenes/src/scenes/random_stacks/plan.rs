//! What the scene `random-stacks` draws for a seed. The test that models it includes this file too.
//!
//! Comparisons, stencil operations, cull modes and channel masks have Vulkan's numbers.

use fastrand::Rng;

/// The side of the mip that is drawn to.
pub const SIDE: u32 = 8;
pub const CLEAR_DEPTH: f32 = 0.5;
pub const CLEAR_STENCIL: u8 = 2;
pub const CLEAR_COLOR: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
/// The seed of one draw of a thousand triangles over every pixel.
pub const THOUSAND: u64 = u64::MAX;
const DRAWS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Unorm,
    Srgb,
    Float,
    Integer,
    DepthOnly,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Structure {
    Dynamic,
    Subpasses,
    Secondaries,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stages {
    Vertex,
    Tessellation,
    Geometry,
    Mesh,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shading {
    Plain,
    EarlyTests,
    /// And the sample mask.
    WritesDepth,
    WritesStencil,
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blend {
    Off,
    Add,
    Over,
    Multiply,
}

#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub compare: u8,
    pub on_fail: u8,
    pub on_depth_fail: u8,
    pub on_pass: u8,
    pub reference: u8,
    pub compare_mask: u8,
    pub write_mask: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    /// In pixels. It has a right angle at a whole position, and its long side lies beyond the image.
    pub corners: [[f32; 2]; 3],
    pub depth: f32,
    pub color: [f32; 4],
    pub clip_distance: f32,
    pub discarded: bool,
    pub written_depth: f32,
    pub written_mask: u32,
    pub written_stencil: u8,
}

#[derive(Clone, Debug)]
pub struct Draw {
    pub stages: Stages,
    pub shading: Shading,
    /// More than one makes it indirect.
    pub draws: u32,
    /// For a mesh shader, these two count workgroups along y and x.
    pub instances: u32,
    pub primitives: u32,
    /// In primitive order.
    pub triangles: Vec<Triangle>,
    pub cull_mode: u8,
    pub front_is_clockwise: bool,
    pub clamps_depth: bool,
    /// x, y, width and height.
    pub scissor: [u32; 4],
    pub sample_mask: u32,
    pub alpha_to_coverage: bool,
    pub depth_bounds: Option<[f32; 2]>,
    /// For the front, then the back.
    pub stencil: Option<[Face; 2]>,
    pub depth_compare: Option<u8>,
    pub writes_depth: bool,
    pub blend: Blend,
    pub write_mask: u8,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub format: Format,
    pub structure: Structure,
    pub samples: u32,
    pub mip: u32,
    pub layer: u32,
    pub draws: Vec<Draw>,
}

impl Stages {
    /// How many triangles each primitive or workgroup makes.
    pub fn makes(self) -> u32 {
        match self {
            Self::Geometry => 4,
            Self::Mesh => 2,
            _ => 1,
        }
    }
}

fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Plan {
    /// `abilities` names what the device has of `mesh`, `depth-bounds` and `stencil-export`, and says `lavapipe` if it is.
    pub fn new(seed: u64, abilities: &str) -> Self {
        use Format::*;
        let rng = &mut Rng::with_seed(seed);
        let mut plan =
            Self { format: Float, structure: Structure::Dynamic, samples: 1, mip: 0, layer: 0, draws: Vec::new() };
        if seed == THOUSAND {
            plan.draws.push(plan.thousand(rng));
            return plan;
        }
        // These go round, so that a few seeds have each of them.
        plan.format = [Unorm, Float, Srgb, Integer, DepthOnly][seed as usize % 5];
        plan.structure = [Structure::Dynamic, Structure::Subpasses, Structure::Secondaries][seed as usize % 3];
        (plan.samples, plan.mip) = if seed % 2 == 1 { (4, 0) } else { (1, rng.u32(..2)) };
        plan.layer = rng.u32(..2);
        plan.draws = (0..DRAWS).map(|_| plan.draw(rng, abilities)).collect();
        plan
    }

    fn thousand(&self, rng: &mut Rng) -> Draw {
        let mut draw = self.draw(rng, "");
        (draw.stages, draw.shading, draw.blend, draw.write_mask) = (Stages::Vertex, Shading::Plain, Blend::Over, 15);
        (draw.draws, draw.instances, draw.primitives, draw.scissor) = (1, 4, 250, [0, 0, SIDE, SIDE]);
        (draw.cull_mode, draw.sample_mask, draw.alpha_to_coverage) = (0, 1, false);
        (draw.stencil, draw.depth_compare) = (None, None);
        let corners = [[0.0, 0.0], [32.0, 0.0], [0.0, 32.0]];
        let covering = |it| Triangle { corners, depth: 0.25, clip_distance: 1.0, discarded: false, ..it };
        draw.triangles = (0..1000).map(|_| covering(self.triangle(rng, &draw))).collect();
        draw
    }

    fn draw(&self, rng: &mut Rng, abilities: &str) -> Draw {
        let if_able = |name, able, otherwise| if abilities.contains(name) { able } else { otherwise };
        let last = if_able("mesh", Stages::Mesh, Stages::Vertex);
        let stages = one_of(rng, &[Stages::Vertex, Stages::Vertex, Stages::Tessellation, Stages::Geometry, last]);
        let last = if abilities.contains("stencil-export") { Shading::WritesStencil } else { Shading::Plain };
        let shading = one_of(rng, &[Shading::Plain, Shading::Plain, Shading::EarlyTests, Shading::WritesDepth, last]);
        let (is_integer, is_mesh) = (self.format == Format::Integer, stages == Stages::Mesh);
        let face = |rng: &mut Rng| Face {
            compare: one_of(rng, &[0, 1, 2, 3, 4, 5, 6, 7, 5, 7, 7]),
            on_fail: rng.u8(..8),
            on_depth_fail: rng.u8(..8),
            on_pass: rng.u8(..8),
            reference: rng.u8(..5),
            compare_mask: one_of(rng, &[255, 255, 3, 6]),
            write_mask: one_of(rng, &[255, 255, 5, 0]),
        };
        let mut draw = Draw {
            stages,
            shading: match self.format {
                Format::Integer => Shading::Plain,
                Format::DepthOnly => one_of(rng, &[Shading::Plain, Shading::Absent]),
                _ => shading,
            },
            draws: if is_mesh { 1 } else { one_of(rng, &[1, 1, 2]) },
            instances: rng.u32(1..3),
            primitives: rng.u32(1..4),
            triangles: Vec::new(),
            cull_mode: one_of(rng, &[0, 0, 0, 1, 2, 2, 3]),
            front_is_clockwise: rng.bool(),
            clamps_depth: rng.u8(..5) == 0,
            scissor: if rng.u8(..3) == 0 { [rng.u32(..4), rng.u32(..4), 4, 4] } else { [0, 0, SIDE, SIDE] },
            sample_mask: if rng.u8(..5) == 0 { rng.u32(..16) } else { 15 },
            alpha_to_coverage: !is_integer && self.format != Format::DepthOnly && rng.u8(..5) == 0,
            depth_bounds: Some([0.3, 0.6]).filter(|_| rng.u8(..3) == 0 && abilities.contains("depth-bounds")),
            stencil: rng.bool().then(|| [face(rng), face(rng)]),
            depth_compare: (rng.u8(..4) > 0).then(|| one_of(rng, &[0, 1, 2, 3, 4, 5, 6, 7, 1, 3, 6])),
            writes_depth: rng.u8(..4) > 0,
            blend: if is_integer {
                Blend::Off
            } else {
                one_of(rng, &[Blend::Off, Blend::Add, Blend::Over, Blend::Multiply])
            },
            write_mask: one_of(rng, &[15, 15, 15, 5, 0, 0]),
        };
        if abilities.contains("lavapipe") {
            // It departs from the spec here: it ignores the mask of a single sample, and with depth bounds it writes
            // depth and stencil where no fragment passed.
            draw.sample_mask |= u32::from(self.samples == 1);
            draw.stencil = draw.stencil.filter(|_| draw.depth_bounds.is_none());
            draw.writes_depth &= draw.depth_bounds.is_none();
        }
        let count = draw.draws * draw.instances * draw.primitives * stages.makes();
        draw.triangles = (0..count).map(|_| self.triangle(rng, &draw)).collect();
        draw
    }

    fn triangle(&self, rng: &mut Rng, draw: &Draw) -> Triangle {
        // Most reach across the middle, so that they pile up.
        let [(x, to_x), (y, to_y)] = [(); 2].map(|()| {
            let inset = rng.u32(..6) as f32;
            if rng.bool() { (inset, inset + 32.0) } else { (SIDE as f32 - inset, -inset - 24.0) }
        });
        let mut corners = [[x, y], [to_x, y], [x, to_y]];
        rng.shuffle(&mut corners);
        let scale = if self.format == Format::Integer { 1000.0 } else { 0.125 };
        let mut color = [(); 4].map(|()| rng.u8(..=8) as f32 * scale);
        if draw.alpha_to_coverage {
            // The spec fixes the coverage of no other alpha.
            color[3] = color[3].round();
        }
        let is_clipped = rng.u8(..10) == 0;
        Triangle {
            corners,
            depth: if rng.u8(..8) == 0 { one_of(rng, &[-0.25, 1.5]) } else { rng.u8(1..8) as f32 / 8.0 },
            color,
            clip_distance: if is_clipped { -2.0 } else { 1.0 },
            discarded: rng.u8(..6) == 0 && draw.shading != Shading::Absent,
            written_depth: rng.u8(..=8) as f32 / 8.0,
            written_mask: if self.samples > 1 { rng.u32(..16) | rng.u32(..16) } else { 1 },
            written_stencil: rng.u8(..5),
        }
    }
}

//! Sorts a draw's clip-space primitives by what keeps them from the screen.

use super::inquiry::{Inquiry, counted};
use crate::error::Result;
use crate::replay::Replay;
use crate::variant::Variants;
use ash::vk::CompareOp;
use framelight_model::bound::Setting;
use framelight_protocol::{DrawFate, Field, FunnelStage, Mesh, Value, VisibilityFinding as Finding};
use framelight_schema::f;
use framelight_shader::Stage;

/// The sides of the view volume, in the order in which they are blamed.
const SIDES: usize = 7;

/// The primitives that one thing befell.
#[derive(Default)]
struct Group {
    count: u64,
    /// The number and the positions of the first.
    first: Option<(usize, Vec<[f32; 4]>)>,
}

#[derive(Default)]
pub struct Geometry {
    total: u64,
    has_position: bool,
    not_finite: Group,
    outside: [Group; SIDES],
    clipped: Group,
    /// The output that clipped the first of those.
    clipper: Option<String>,
    /// By a mesh shader's `gl_CullPrimitiveEXT`.
    self_culled: Group,
    degenerate: Group,
    /// What is left, by whether it lies wholly within the view.
    inside: Group,
    straddling: Group,
}

#[derive(Clone, Copy)]
struct Volume {
    clips_depth: bool,
    starts_at_minus_w: bool,
}

impl Volume {
    /// A bit for each side that the position lies beyond.
    fn sides(self, [x, y, z, w]: [f32; 4]) -> u32 {
        let near = if self.starts_at_minus_w { -w } else { 0.0 };
        let beyond = [w < 0.0, self.clips_depth && z < near, self.clips_depth && z > w, x < -w, x > w, y < -w, y > w];
        beyond.into_iter().enumerate().map(|(side, is_beyond)| u32::from(is_beyond) << side).sum()
    }
}

/// Whether a triangle has no area on the screen, or a line no length.
fn is_degenerate(corners: &[[f32; 4]]) -> bool {
    let planar = |[x, y, _, w]: [f32; 4]| [x, y, w].map(f64::from);
    let cross = |[a, b, c]: [f64; 3], [x, y, z]: [f64; 3]| [b * z - c * y, c * x - a * z, a * y - b * x];
    match *corners {
        [a, b, c] if a == b || b == c || a == c => true,
        [a, b, c] => cross(planar(a), planar(b)).iter().zip(planar(c)).map(|(a, b)| a * b).sum::<f64>() == 0.0,
        [a, b] => cross(planar(a), planar(b)) == [0.0; 3],
        _ => corners.iter().all(|corner| corner[3] == 0.0),
    }
}

impl Geometry {
    fn of(mesh: &Mesh, volume: Volume) -> Self {
        let mut geometry = Self { total: mesh.primitive_count() as u64, ..Self::default() };
        let Some(position) = mesh.position else { return geometry };
        geometry.has_position = true;
        let is_distance = |name: &str| name.starts_with("gl_ClipDistance") || name.starts_with("gl_CullDistance");
        let distances: Vec<_> = mesh.columns.iter().enumerate().filter(|(_, it)| is_distance(&it.name)).collect();
        let cull = mesh.columns.iter().position(|column| column.name == "gl_CullPrimitiveEXT");
        let mut corners = Vec::new();
        for number in 0..mesh.primitive_count() {
            corners.clear();
            corners.extend(mesh.primitive(number).map(|row| mesh.floats(row, position)));
            let sides = corners.iter().map(|corner| volume.sides(*corner));
            let (all, any) = sides.fold((u32::MAX, 0), |(all, any), sides| (all & sides, any | sides));
            let clipper = distances.iter().find(|it| mesh.primitive(number).all(|row| mesh.floats(row, it.0)[0] < 0.0));
            let group = if corners.as_flattened().iter().any(|value| !value.is_finite()) {
                &mut geometry.not_finite
            } else if let Some(group) = geometry.outside.get_mut(all.trailing_zeros() as usize) {
                group
            } else if let Some((_, column)) = clipper {
                geometry.clipper.get_or_insert_with(|| column.name.clone());
                &mut geometry.clipped
            } else if cull.is_some_and(|cull| mesh.primitive(number).any(|row| mesh.floats(row, cull)[0] != 0.0)) {
                &mut geometry.self_culled
            } else if is_degenerate(&corners) {
                &mut geometry.degenerate
            } else if any == 0 {
                &mut geometry.inside
            } else {
                &mut geometry.straddling
            };
            group.count += 1;
            group.first.get_or_insert_with(|| (number, corners.clone()));
        }
        geometry
    }

    fn off_screen(&self) -> u64 {
        self.outside.iter().map(|group| group.count).sum()
    }
}

impl Inquiry<'_> {
    pub fn sort_primitives(&mut self, replay: &mut Replay, variants: &mut Variants) -> Result<Option<Geometry>> {
        let mesh = match crate::mesh::rasterised(replay, variants, self.event, self.job)? {
            Ok(mesh) => mesh,
            Err(reason) => {
                self.notes.push(format!("its primitives were not counted: {reason}"));
                return Ok(None);
            }
        };
        self.notes.extend((!mesh.is_complete).then(|| "it has so many primitives that only the first count".into()));
        let fixed = self.cursor.fixed();
        let stated = fixed.get(Setting::DepthClipEnable).present();
        let volume = Volume {
            clips_depth: stated.map_or(!fixed.get(Setting::DepthClampEnable).bool(), |clips| clips.bool()),
            starts_at_minus_w: fixed.get(Setting::NegativeOneToOne).bool(),
        };
        let geometry = Geometry::of(&mesh, volume);
        let mut left = geometry.total;
        self.count(FunnelStage::Primitives, left);
        for (stage, lost) in [
            (FunnelStage::Finite, geometry.not_finite.count),
            (FunnelStage::InView, geometry.off_screen()),
            (FunnelStage::Unclipped, geometry.clipped.count + geometry.self_culled.count),
            (FunnelStage::WithArea, geometry.degenerate.count),
        ] {
            if left > 0 && geometry.has_position && (lost > 0 || stage != FunnelStage::Unclipped) {
                left -= lost;
                self.count(stage, left);
            }
        }
        Ok(Some(geometry))
    }

    /// Why it covers no sample.
    pub fn explain_geometry(&mut self, geometry: Option<&Geometry>) -> Finding {
        if self.funnel.last().is_none_or(|step| step.count > 0) {
            self.count(FunnelStage::Rasterized, 0);
        }
        let has_survivors = geometry.is_none_or(|it| it.inside.count + it.straddling.count > 0);
        if let Some(finding) = self.check_viewport(geometry).filter(|_| has_survivors) {
            return finding;
        }
        let Some(geometry) = geometry else {
            let text = "It covers no sample, even with culling, the scissor and all tests off.";
            return self.finding(DrawFate::NoSamples, text, &["viewport.viewports"]);
        };
        let (reason, text, group) = self.greatest_loss(geometry);
        let paths: &[_] = match reason {
            DrawFate::NoPrimitives => &["input_assembly.topology", "input_assembly.primitive_restart_enable"],
            DrawFate::TooSmall => &["viewport.viewports"],
            _ => &[],
        };
        let mut finding = self.finding(reason, text, paths);
        if let Some((number, corners)) = group.and_then(|group| group.first.as_ref()) {
            let positions = corners.iter().map(|corner| corner.map(Value::from).to_vec().into());
            finding.values.push(Field::new("primitive", *number as u64));
            finding.values.push(Field::new("clip_positions", positions.collect::<Vec<Value>>()));
        }
        let last = self.cursor.stages().filter(|stage| stage.stage != Stage::Fragment).last();
        finding.values.extend(last.map(|stage| self.shader(stage)));
        finding
    }

    /// A few slivers among many that are off screen are not the reason, so the largest group is.
    fn greatest_loss<'g>(&self, geometry: &'g Geometry) -> (DrawFate, String, Option<&'g Group>) {
        let share = |count: u64| match (count == geometry.total, count) {
            (true, 1) => "Its one primitive is".to_owned(),
            (true, _) => format!("All {count} of its primitives are"),
            (false, _) => {
                format!("Of its {} primitives, {count} {}", geometry.total, if count == 1 { "is" } else { "are" })
            }
        };
        if geometry.total == 0 {
            let text =
                "Its vertices make no primitive: there are too few for the topology, or a later stage emits none.";
            return (DrawFate::NoPrimitives, text.into(), None);
        }
        if !geometry.has_position {
            return (DrawFate::NanPositions, "Its shaders never write a position.".into(), None);
        }
        let mut sides: Vec<_> = geometry.outside.iter().zip(self.side_names()).filter(|it| it.0.count > 0).collect();
        sides.sort_by_key(|(group, _)| std::cmp::Reverse(group.count));
        let off_screen = match &sides[..] {
            [(_, side)] => (*side).to_owned(),
            _ => {
                let each: Vec<_> = sides.iter().map(|(group, side)| format!("{} {side}", group.count)).collect();
                format!("out of view: {}", each.join(", "))
            }
        };
        let clipper = geometry.clipper.as_deref().unwrap_or_default();
        let group = |group: &'g Group| (group.count, Some(group));
        let losses = [
            (DrawFate::OffScreen, group(&geometry.straddling), "clipped until no sample is covered".into()),
            (DrawFate::TooSmall, group(&geometry.inside), "in view, but too small or thin to cover a sample".into()),
            (
                DrawFate::Degenerate,
                group(&geometry.degenerate),
                "degenerate: the vertices coincide or are in line".into(),
            ),
            (DrawFate::Culled, group(&geometry.self_culled), "culled by gl_CullPrimitiveEXT".into()),
            (DrawFate::ClipDistance, group(&geometry.clipped), format!("clipped, as {clipper} is negative throughout")),
            (DrawFate::OffScreen, (geometry.off_screen(), sides.first().map(|side| side.0)), off_screen),
            (DrawFate::NanPositions, group(&geometry.not_finite), "at a position that is NaN or infinite".into()),
        ];
        let greatest = losses.into_iter().max_by_key(|(_, (count, _), _)| *count);
        let (reason, (count, group), how) = greatest.expect("the list is not empty");
        (reason, format!("{} {how}.", share(count)), group)
    }

    /// As [`Volume::sides`], in the terms of the image.
    fn side_names(&self) -> [&'static str; SIDES] {
        let fixed = self.cursor.fixed();
        let test = CompareOp::from_raw(fixed.get(Setting::DepthCompareOp).i32());
        let [low, high] = match matches!(test, CompareOp::GREATER | CompareOp::GREATER_OR_EQUAL) {
            true => [
                "beyond the far plane (z too low, with reversed depth)",
                "before the near plane (z > w, with reversed depth)",
            ],
            false => ["before the near plane (z too low)", "beyond the far plane (z > w)"],
        };
        let is_turned = fixed.at(Setting::Viewports, 0).get(f::height).f32() < 0.0;
        let [up, down] = match is_turned != self.capture.draws_bottom_up(self.event) {
            true => ["below the view (y < -w)", "above the view (y > w)"],
            false => ["above the view (y < -w)", "below the view (y > w)"],
        };
        ["behind the eye (w < 0)", low, high, "left of the view (x < -w)", "right of the view (x > w)", up, down]
    }

    /// A viewport that is empty, or that carries what is in view out of the render area.
    fn check_viewport(&self, geometry: Option<&Geometry>) -> Option<Finding> {
        let (viewports, area) = (self.cursor.fixed().list(Setting::Viewports), self.planes.area);
        let spans = |viewport: framelight_schema::Value<'_>| {
            [(f::x, f::width), (f::y, f::height)]
                .map(|(start, size)| (viewport.get(start).f32(), viewport.get(size).f32()))
        };
        let misses = |viewport, ndc: [[f32; 2]; 2]| {
            spans(viewport).into_iter().zip(ndc).enumerate().any(|(axis, ((start, size), ends))| {
                let [a, b] = ends.map(|end| start + (end + 1.0) / 2.0 * size);
                a.max(b) <= area.offset[axis] as f32 || a.min(b) >= (area.offset[axis] + area.extent[axis]) as f32
            })
        };
        let example = geometry.and_then(|it| it.inside.first.as_ref()).map(|(_, corners)| {
            let along = |axis: usize| corners.iter().map(move |corner| corner[axis] / corner[3]);
            [0, 1].map(|axis| [along(axis).fold(1.0, f32::min), along(axis).fold(-1.0, f32::max)])
        });
        let text = if viewports.is_empty() {
            "No viewport has been set.".into()
        } else if viewports.iter().all(|it| spans(*it).iter().any(|(_, size)| size.abs() < 1.0)) {
            "The viewport is empty: it is less than a pixel wide or high.".into()
        } else if viewports.iter().all(|it| misses(*it, [[-1.0, 1.0]; 2])) {
            "The viewport lies outside the render area.".into()
        } else if example.is_some_and(|ndc| viewports.iter().all(|it| misses(*it, ndc))) {
            let count = counted(geometry?.inside.count, "primitive");
            format!("The viewport reaches past the render area, and carries {count} out of it.")
        } else {
            return None;
        };
        let finding = self.finding(DrawFate::Viewport, text, &["viewport.viewports", "attachments.render_area"]);
        Some(self.with_setter(finding, Setting::Viewports, "vkCmdSetViewport"))
    }
}

//! The model's answers on captures that are written here, call by call.

mod scene;
mod script;

use ash::vk;
use framelight_model::Capture;
use framelight_protocol::{At, Error, GroupKind, Request, Response, Value};
use framelight_state::saved::Action;
use scene::Scene;
use script::{Script, at};

/// The state at an event, by a path of field names. There is no GPU.
fn state(capture: &Capture, frame: u64, event: u32, path: &str) -> String {
    let mut no_gpu = |_, _, _, _| Err(Error::NoGpu("there is no GPU".into()));
    let state = Value::structure("", capture.inspect(At::event(frame, event), &mut no_gpu).unwrap().state);
    path.split('.')
        .fold(&state, |value, name| value.get(name).unwrap_or_else(|| panic!("no {name} in {value}")))
        .to_string()
}

fn begin_label(script: &mut Script, name: &std::ffi::CStr) {
    script.call("vkCmdBeginDebugUtilsLabelEXT", &[at(&vk::DebugUtilsLabelEXT::default().label_name(name))]);
}

/// A pass with one draw, which is its fourth event.
fn simple_pass(script: &mut Script, scene: &Scene) -> u32 {
    script.record(&[], |script| {
        scene.begin_pass(script);
        scene.draw(script);
        script.call("vkCmdEndRendering", &[]);
    })
}

#[test]
fn uniforms_follow_descriptor_updates_dynamic_offsets_and_host_writes() {
    let mut script = Script::new();
    let scene = Scene::new(&mut script);
    let pass = simple_pass(&mut script, &scene);
    scene.update_set(&mut script, 0);
    script.submit(&[pass]);
    script.end_frame();
    scene.update_set(&mut script, 128);
    let bytes = script.blob(&[[9; 4], (-1f32).to_le_bytes()].concat());
    script.act(Action::HostWrite { memory: scene.memory, runs: vec![(0, 4), (16 + 128 + 64 + 8, 4)], bytes });
    script.submit(&[pass]);
    script.end_frame();
    let capture = script.open().unwrap();

    assert_eq!(state(&capture, 0, 5, "descriptors.shift.values"), "12.0");
    assert_eq!(state(&capture, 0, 5, "descriptors.tint.values"), "{red: 20.0, rest: [22.0, 23.0]}");
    assert_eq!(state(&capture, 1, 6, "descriptors.tint.values"), "{red: 52.0, rest: [-1.0, 55.0]}");

    let mut cursor = capture.cursor();
    let mut offset = |frame, event| {
        let bindings = cursor.seek(capture.resolve(At::event(frame, event)).unwrap()).bindings();
        bindings[0].descriptors().next().unwrap().1.offset
    };
    assert_eq!([offset(0, 5), offset(1, 6), offset(0, 5)], [32, 160, 32]);
}

#[test]
fn only_what_the_gpu_wrote_needs_a_replay() {
    let mut script = Script::new();
    let scene = Scene::new(&mut script);
    let fill = script.record(&[], |script| _ = script.call("vkCmdFillBuffer", &[scene.buffer, 64, 4, 0]));
    let pass = simple_pass(&mut script, &scene);
    scene.update_set(&mut script, 0);
    script.submit(&[fill, pass]);
    script.end_frame();
    let capture = script.open().unwrap();

    assert_eq!(state(&capture, 0, 6, "descriptors.shift.values"), "12.0");
    assert_eq!(state(&capture, 0, 6, "descriptors.tint.values"), "(the buffer could not be read: there is no GPU)");
    let mut reads = Vec::new();
    let mut replay = |buffer, event, offset, size| {
        reads.push((buffer, event, offset, size));
        Ok(vec![0; 16])
    };
    capture.inspect(At::event(0, 6), &mut replay).unwrap();
    assert_eq!(reads, [(scene.buffer, 6, 64, 16)]);
}

#[test]
fn state_comes_from_the_right_library_or_from_commands() {
    let mut script = Script::new();
    let scene = Scene::new(&mut script);
    let first = script.record(&[], |script| {
        scene.begin_pass(script);
        script.call("vkCmdSetStencilReference", &[2, 5]);
        script.call("vkCmdSetScissor", &[0, 1, at(&vk::Rect2D::from(vk::Extent2D { width: 3, height: 2 }))]);
        scene.draw(script);
        script.call("vkCmdEndRendering", &[]);
    });
    let second = simple_pass(&mut script, &scene);
    script.submit(&[first, second]);
    script.end_frame();
    let capture = script.open().unwrap();

    let at_draw = |path| state(&capture, 0, 6, path);
    assert_eq!(at_draw("rasterization.cull_mode"), "VK_CULL_MODE_BACK_BIT");
    assert_eq!(at_draw("viewport.scissors"), "[{offset: {x: 0, y: 0}, extent: {width: 3, height: 2}}]");
    assert_eq!(at_draw("depth_stencil.back.stencil_reference"), "5");
    assert_eq!(at_draw("depth_stencil.back.stencil_write_mask"), "7");
    assert_eq!(at_draw("depth_stencil.front.stencil_reference"), "(dynamic, and never set)");
    assert_eq!(at_draw("vertex_input.attributes.corner.stride"), "20");
    assert_eq!(at_draw("descriptors.tint.bound"), "(it has never been written)");
    // Nothing carries over to the next command buffer.
    assert_eq!(state(&capture, 0, 11, "depth_stencil.back.stencil_reference"), "(dynamic, and never set)");
}

#[test]
fn secondaries_and_labels_make_one_tree() {
    let mut script = Script::new();
    let scene = Scene::new(&mut script);
    script.manifest.keyframe.open_labels.push((0, vec!["level".into()]));
    let secondary = script.record(&[], |script| {
        begin_label(script, c"tree");
        scene.draw(script);
        script.call("vkCmdEndDebugUtilsLabelEXT", &[]);
    });
    let primary = script.record(&[secondary, secondary], |script| {
        scene.begin_pass(script);
        script.call("vkCmdExecuteCommands", &[2, at(&[0u64, 0])]);
        script.call("vkCmdEndRendering", &[]);
    });
    script.submit(&[primary]);
    script.end_frame();
    let capture = script.open().unwrap();

    let list = capture.event_list(None).unwrap();
    let draw = &list.events[11];
    assert_eq!((list.call(draw), draw.text.as_str()), ("vkCmdDraw", "3 vertices, 2 instances"));
    assert_eq!(list.labels(draw), ["level", "tree"]);
    let groups: Vec<_> = list.groups.iter().map(|group| (group.kind, group.events.clone())).collect();
    use GroupKind::*;
    assert_eq!(groups, [(Label, 0..14), (Submit, 0..14), (Pass, 1..14), (Label, 3..8), (Label, 8..13)]);

    let usage = capture.resource_details(scene.image).unwrap().usage;
    assert_eq!(
        usage.iter().map(|usage| (usage.at.event, usage.writes)).collect::<Vec<_>>(),
        [(1, true), (6, true), (11, true)]
    );
    let answer = capture.answer(&Request::Shaders { frame: None }, &mut |_, _, _, _| Err(Error::Cancelled));
    let Some(Ok(Response::Shaders(shaders))) = answer else { panic!("{answer:?}") };
    let shaders: Vec<_> = shaders.iter().map(|shader| (shader.stage.as_str(), &shader.events[..])).collect();
    assert_eq!(shaders, [("vertex", &[6, 11][..]), ("fragment", &[6, 11])]);
    assert_eq!(capture.info().contents[0].cover.as_ref().unwrap().image.id, scene.image);
}

#[test]
fn names_that_are_wrong_or_shared_say_what_there_is() {
    let mut script = Script::new();
    let ids = ["shadow", "twin", "twin"].map(|name| scene::image(&mut script, name));
    script.end_frame();
    let capture = script.open().unwrap();

    assert_eq!((capture.find_image("shadow", None), capture.find_image("3", None)), (Ok(ids[0]), Ok(ids[2])));
    let message = |name| capture.find_image(name, None).unwrap_err().to_string();
    assert!(message("twin").ends_with("ids: 2, 3"), "{}", message("twin"));
    assert!(message("shad").contains("shadow, twin"), "{}", message("shad"));
    assert!(message("presented").contains("frame 0 presented nothing"));
    assert_eq!(capture.resolve(At::end_of(4)), Err(Error::NoSuchFrame { frame: 4, first: 0, last: 0 }));
    assert_eq!(capture.resolve(At::event(0, 0)), Err(Error::NoSuchEvent { frame: 0, event: 0, count: 0 }));
}

#[test]
fn a_file_whose_parts_disagree_is_refused() {
    let damages: [fn(&mut Script); 8] = [
        |script| script.summary.trigger.frame = 9,
        |script| script.summary.frames[0].entries.end = 9,
        |script| script.manifest.objects.swap(0, 1),
        |script| script.manifest.objects[0].creation = u32::MAX,
        |script| script.manifest.recordings[0].calls.end = u32::MAX,
        |script| script.manifest.recordings[0].calls.end -= 1,
        |script| script.manifest.recordings[0].secondaries = vec![0],
        |script| script.manifest.recordings.clear(),
    ];
    let open = |damage: fn(&mut Script)| {
        let mut script = Script::new();
        let scene = Scene::new(&mut script);
        let recording = script.record(&[], |script| {
            script.call("vkCmdExecuteCommands", &[1, at(&0u64)]);
            scene.begin_pass(script);
            script.call("vkCmdEndRendering", &[]);
        });
        script.submit(&[recording]);
        script.end_frame();
        damage(&mut script);
        script.open()
    };
    assert!(open(|_| {}).is_ok());
    for (index, damage) in damages.into_iter().enumerate() {
        assert!(matches!(open(damage), Err(Error::Damaged(_))), "damage {index}");
    }
}

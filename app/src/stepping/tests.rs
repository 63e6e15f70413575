use super::Direction::{Backwards, Forwards};
use super::*;
use framelight_protocol::{
    Alert, AlertKind, Assignment, Data, FunctionCall, Line, Recording, Step, Variable, VariableClass,
};

fn line(line: u32) -> Line {
    Line { file: 0, line }
}

/// The run of:
///
/// ```text
/// 1 int twice(int x) { return 2 * x; }
/// 2 void main() { int x = 7;
/// 3   for (int i = 0; i < turns; i++) {
/// 4     int x = twice(i); sum[1] = x; }
/// 5 }
/// ```
fn run(turns: i64) -> Recording {
    let mut run = Recording { scopes: vec![None, Some(0), None], ..Default::default() };
    let declare = |run: &mut Recording, name: &str, class| {
        run.variables.push(Variable { name: name.into(), type_name: "int".into(), class });
        run.variables.len() as u32 - 1
    };
    let set = |run: &mut Recording, variable, path: &[u32], value| {
        run.changes.push(Assignment { variable, path: path.into(), value });
    };
    let step = |run: &mut Recording, number, call, scope, resumes| {
        let changes = run.changes.len() as u32;
        run.steps.push(Step { line: line(number), instruction: 0, call, scope, changes, resumes });
    };
    let local = |call, scope| VariableClass::Local { call, scope };
    let [sum, outer, i, inner] =
        [("sum", VariableClass::Output), ("x", local(0, 0)), ("i", local(0, 1)), ("x", local(0, 1))]
            .map(|(name, class)| declare(&mut run, name, class));
    run.calls.push(FunctionCall { function: "main".into(), caller: None });
    set(&mut run, sum, &[], Data::List(vec![Data::Int(0), Data::Undefined, Data::Text("…".into())]));
    step(&mut run, 2, 0, 0, false);
    set(&mut run, outer, &[], Data::Int(7));
    for turn in 0..turns {
        step(&mut run, 3, 0, 1, false);
        set(&mut run, i, &[], Data::Int(turn));
        step(&mut run, 4, 0, 1, false);
        let call = run.calls.len() as u32;
        run.calls.push(FunctionCall { function: "twice".into(), caller: Some((0, line(4), 1)) });
        let parameter = declare(&mut run, "x", local(call, 2));
        set(&mut run, parameter, &[], Data::Int(turn));
        step(&mut run, 1, call, 2, false);
        step(&mut run, 4, 0, 1, true);
        set(&mut run, inner, &[], Data::Int(2 * turn));
        (1..4).for_each(|index| set(&mut run, sum, &[index], Data::Int(2 * turn)));
    }
    step(&mut run, 5, 0, 0, false);
    run
}

fn shown(stepper: &Stepper<&Recording>, depth: usize) -> String {
    let all = stepper.visible(depth).into_iter().map(|it| format!("{}={}", it.name, text::data(it.value, 99)));
    all.collect::<Vec<_>>().join(" ")
}

fn breakpoint(number: u32, condition: &str) -> [Breakpoint; 1] {
    [Breakpoint { line: line(number), condition: condition.parse().ok() }]
}

#[test]
fn a_step_looks_the_same_from_either_side() {
    let run = run(3);
    let (mut stepper, positions) = (Stepper::new(&run), 0..=run.steps.len());
    let mut look = |position| {
        stepper.seek(position);
        shown(&stepper, 0)
    };
    let forwards: Vec<String> = positions.clone().map(&mut look).collect();
    assert_eq!(forwards[..3], ["sum=[0, undefined, …]", "x=7 sum=[0, undefined, …]", "x=7 i=0 sum=[0, undefined, …]"]);
    assert_eq!(forwards[9], "i=1 x=2 sum=[0, 2, …]");
    assert_eq!(forwards[14], "x=7 sum=[0, 4, …]");
    assert!(positions.rev().map(look).eq(forwards.into_iter().rev()));
}

#[test]
fn each_frame_has_its_own_locals() {
    let run = run(3);
    let mut stepper = Stepper::new(&run);
    stepper.seek(7);
    let stack: Vec<_> = stepper.stack().into_iter().map(|it| (stepper.function(it), it.line.line)).collect();
    assert_eq!(stack, [("twice", 1), ("main", 4)]);
    assert_eq!([shown(&stepper, 0), shown(&stepper, 1)], ["x=1 sum=[0, 0, …]", "i=1 x=0 sum=[0, 0, …]"]);
}

#[test]
fn motions_go_both_ways() {
    let mut run = run(2);
    let alert = |step, kind| Alert { step, kind, text: String::new() };
    run.alerts = vec![alert(2, AlertKind::Undefined), alert(4, AlertKind::Nan), alert(8, AlertKind::Nan)];
    let mut stepper = Stepper::new(&run);
    for (from, motion, direction, to, stop) in [
        (2, Motion::In, Forwards, 3, Stop::Arrived),
        (5, Motion::In, Backwards, 4, Stop::Arrived),
        (2, Motion::Over, Forwards, 5, Stop::Arrived),
        (5, Motion::Over, Backwards, 2, Stop::Arrived),
        (3, Motion::Over, Forwards, 4, Stop::Arrived),
        (3, Motion::Out, Forwards, 4, Stop::Arrived),
        (3, Motion::Out, Backwards, 2, Stop::Arrived),
        (2, Motion::Out, Forwards, 10, Stop::Edge),
        (9, Motion::Over, Forwards, 10, Stop::Edge),
        (10, Motion::Over, Backwards, 9, Stop::Arrived),
        (6, Motion::Continue, Backwards, 0, Stop::Edge),
        (2, Motion::ToLine(line(4)), Forwards, 6, Stop::Arrived),
        (6, Motion::ToLine(line(4)), Backwards, 2, Stop::Arrived),
        (6, Motion::ToLine(line(2)), Forwards, 6, Stop::Nowhere),
        (4, Motion::ToAlert, Forwards, 8, Stop::Arrived),
        (4, Motion::ToAlert, Backwards, 2, Stop::Arrived),
        (6, Motion::ToFirstNan, Forwards, 4, Stop::Arrived),
    ] {
        stepper.seek(from);
        let found = stepper.go(motion, direction, &[]);
        assert_eq!((stepper.position(), found), (to, stop), "{motion:?} {direction:?} from {from}");
    }
}

#[test]
fn breakpoints_stop_where_their_line_is_entered_and_their_condition_holds() {
    let run = run(3);
    let mut stepper = Stepper::new(&run);
    let mut go = |motion, direction, breakpoints: [Breakpoint; 1]| {
        (stepper.go(motion, direction, &breakpoints), stepper.position())
    };
    assert_eq!(go(Motion::Continue, Forwards, breakpoint(4, "")), (Stop::Breakpoint, 2));
    assert_eq!(go(Motion::Continue, Forwards, breakpoint(4, "")), (Stop::Breakpoint, 6));
    assert_eq!(go(Motion::Over, Forwards, breakpoint(1, "")), (Stop::Breakpoint, 7));
    assert_eq!(go(Motion::Continue, Forwards, breakpoint(4, "i == 0")), (Stop::Edge, 14));
    assert_eq!(go(Motion::Continue, Backwards, breakpoint(4, "i == 0")), (Stop::Breakpoint, 2));
    let unknown = Stop::BadCondition(ExpressionError::UnknownName("j".into()));
    assert_eq!(go(Motion::Continue, Forwards, breakpoint(4, "j")), (unknown, 6));
    assert_eq!((stepper.go_to_first_hit(&breakpoint(2, "")), stepper.position()), (Some(Stop::Breakpoint), 0));
}

#[test]
fn a_million_steps_can_be_crossed_and_crossed_back() {
    let run = run(250_000);
    let mut stepper = Stepper::new(&run);
    assert_eq!(stepper.go(Motion::Continue, Forwards, &[]), Stop::Edge);
    assert_eq!(shown(&stepper, 0), "x=7 sum=[0, 499998, …]");
    stepper.seek(9);
    assert_eq!(shown(&stepper, 0), "i=1 x=2 sum=[0, 2, …]");
}

#[test]
fn a_breakpoint_moves_down_within_its_file() {
    let breakable = [line(3), line(7), Line { file: 1, line: 9 }];
    let moved = [1, 3, 4, 8].map(|wanted| breakable_from(&breakable, line(wanted)));
    assert_eq!(moved, [Some(line(3)), Some(line(3)), Some(line(7)), None]);
}

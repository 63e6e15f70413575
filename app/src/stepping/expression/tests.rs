use super::Expression;
use crate::stepping::text;
use framelight_protocol::Data;

fn vector(numbers: &[f32]) -> Data {
    Data::List(numbers.iter().copied().map(Data::Float).collect())
}

/// The value or the error, in words.
fn answer(expression: &str) -> String {
    let light = Data::Struct(vec![("color".into(), vector(&[0.1, 0.5, f32::NAN])), ("kind".into(), Data::Uint(95))]);
    let variables = [
        ("i", Data::Int(1)),
        ("v", vector(&[3.0, -4.0])),
        ("m", Data::List(vec![vector(&[1.0, 2.0]), vector(&[3.0, 4.0])])),
        ("lights", Data::List(vec![Data::Undefined, light, Data::Text("…".into())])),
        ("input.uv", vector(&[0.25, 0.75])),
        ("big", Data::Uint(u64::MAX)),
    ];
    let lookup = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| &it.1);
    let value = expression.parse().and_then(|expression: Expression| expression.evaluate(&lookup));
    value.map_or_else(|error| error.to_string(), |value| text::data(&value, usize::MAX))
}

#[test]
fn expressions_mean_what_they_do_in_a_shader() {
    for (expression, expected) in [
        ("1 + 2 * 3 - 4 - 1", "2"),
        ("-(1 + 2) * 1.5e+1", "-45.0"),
        ("lights[i].kind / 100u", "0"),
        ("f32(lights[i].kind) / 100.0", "0.95"),
        ("(0x1e+1 & 6) << 1 | 1", "13"),
        ("lights[1].color.r == 0.1", "true"),
        ("v.yxx", "[-4.0, 3.0, 3.0]"),
        ("v * 2 + .5f", "[6.5, -7.5]"),
        ("v < 0.0", "[false, true]"),
        ("v == vec2<f32>(3, -4) && v != float2(3)", "true"),
        ("m * v", "[-9.0, -10.0]"),
        ("v * m", "[-5.0, -7.0]"),
        ("m * m", "[[7.0, 10.0], [15.0, 22.0]]"),
        ("length(v) + abs(v).y + dot(v, v)", "34.0"),
        ("clamp(v, -1.0, 2.0)", "[2.0, -1.0]"),
        ("mix(v, vec2(1.0), 0.5)", "[2.0, -1.5]"),
        ("isnan(lights[1].color) && !all(isnan(lights[1].color))", "true"),
        ("lights[1].color.b == lights[1].color.b", "false"),
        ("i > 5 && missing", "false"),
        ("input.uv.y", "0.75"),
        ("big > big - 1", "true"),
    ] {
        assert_eq!(answer(expression), expected, "{expression}");
    }
}

#[test]
fn a_vector_converts_what_it_is_made_of() {
    for (expression, expected) in [
        ("vec2(i, 1) / 2", "[0.5, 0.5]"),
        ("float3(i)", "[1.0, 1.0, 1.0]"),
        ("ivec2(v * 0.9)", "[2, -3]"),
        ("uvec2(-i, true)", "[4294967295, 1]"),
        ("vec3<i32>(input.uv, 2.5)", "[0, 0, 2]"),
        ("vec2u(1.5)", "[1, 1]"),
        ("vec4(m)", "[1.0, 2.0, 3.0, 4.0]"),
    ] {
        assert_eq!(answer(expression), expected, "{expression}");
    }
}

#[test]
fn a_wrong_expression_says_what_is_wrong() {
    for (expression, expected) in [
        ("", "a name or a number is missing at the end"),
        ("i = 1", "write `==`"),
        ("(i + 1", "`)` is missing"),
        ("1x", "`1x` is not a number"),
        ("é + 1", "no variable `é`"),
        ("texture(i)", "no function `texture`"),
        ("v.z", "`.z` is no part of [3.0, -4.0]"),
        ("lights[1].colour", "there are: color, kind"),
        ("lights[2]", "outside the 2 items that were recorded"),
        ("lights[0] + 1", "undefined is not a number"),
        ("v + lights[1].color", "differ in size"),
        ("i / 0", "has no value"),
        (&"(".repeat(100_000), "parts at most"),
    ] {
        assert!(answer(expression).contains(expected), "{expression}: {}", answer(expression));
    }
}

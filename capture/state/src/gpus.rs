//! What a GPU is called, and which one a user means. The program, the replay and the doctor must agree on both.

/// Domain, bus, device and function.
pub type PciAddress = [u32; 4];

/// Sorts GPUs by name, and tells those of one name apart as `NAME #1` and `NAME #2`, in the order of their slots.
/// The loader's own order will not do, as it changes with the display and the environment.
pub fn named<T: Copy>(
    gpus: impl IntoIterator<Item = (T, String)>,
    slot_of: impl Fn(T) -> Option<PciAddress>,
) -> Vec<(T, String)> {
    let mut gpus: Vec<_> = gpus.into_iter().collect();
    gpus.sort_by(|one, other| one.1.cmp(&other.1));
    for twins in gpus.chunk_by_mut(|one, other| one.1 == other.1).filter(|twins| twins.len() > 1) {
        twins.sort_by_cached_key(|(gpu, _)| slot_of(*gpu));
        twins.iter_mut().zip(1..).for_each(|((_, name), number)| *name += &format!(" #{number}"));
    }
    gpus
}

/// A name without what tells it from its twins.
pub fn model(name: &str) -> &str {
    name.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(model, _)| model)
}

/// Those of [`named`] that `wanted` stands for: one digit is a position, and otherwise it is a name or a part of one.
pub fn chosen<'a, T>(gpus: &'a [(T, String)], wanted: &str) -> Vec<&'a (T, String)> {
    let wanted = wanted.trim().to_lowercase();
    if let (1, Ok(position)) = (wanted.len(), wanted.parse::<usize>()) {
        return gpus.get(position).into_iter().collect();
    }
    match gpus.iter().find(|(_, name)| name.to_lowercase() == wanted) {
        Some(gpu) => vec![gpu],
        None => gpus.iter().filter(|(_, name)| name.to_lowercase().contains(&wanted)).collect(),
    }
}

/// For a message that says what there is to choose from.
pub fn listed<T>(gpus: &[(T, String)]) -> String {
    let each: Vec<_> = gpus.iter().enumerate().map(|(position, (_, name))| format!("{position}: {name}")).collect();
    if each.is_empty() { "none".into() } else { each.join("; ") }
}

#[test]
fn twins_are_told_apart_by_their_slots_in_any_order() {
    let gpus = [(9, "RTX 4070"), (5, "RTX 4070 Ti"), (2, "RTX 4070"), (1, "Arc A770")];
    let name = |gpus: Vec<(u32, &str)>| {
        named(gpus.into_iter().map(|(bus, name)| (bus, name.to_owned())), |bus| Some([0, bus, 0, 0]))
    };
    let all = name(gpus.into());
    assert_eq!(all, name(gpus.into_iter().rev().collect()));
    assert_eq!(listed(&all), "0: Arc A770; 1: RTX 4070 #1; 2: RTX 4070 #2; 3: RTX 4070 Ti");
    let buses = |wanted| chosen(&all, wanted).iter().map(|gpu| gpu.0).collect::<Vec<_>>();
    assert_eq!([buses("#2"), buses("1"), buses("arc"), buses("7")], [vec![9], vec![2], vec![1], vec![]]);
    assert_eq!(buses("4070"), [2, 9, 5]);
    assert_eq!((model(&all[2].1), model("Card #x")), ("RTX 4070", "Card #x"));

    let pair = name(vec![(1, "RTX 4070"), (2, "RTX 4070 Ti")]);
    assert_eq!(chosen(&pair, "rtx 4070"), [&pair[0]]);
}

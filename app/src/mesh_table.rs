//! A mesh as a table, for the GUI, the command line and CSV alike.

use framelight_protocol::{Mesh, MeshStage};

/// A column that says which vertex a row is.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Sequence,
    Draw,
    Instance,
    View,
    Index,
    Vertex,
    Primitive,
}

impl Key {
    pub const ALL: [Self; 7] =
        [Self::Sequence, Self::Draw, Self::Instance, Self::View, Self::Primitive, Self::Index, Self::Vertex];

    pub fn name(self) -> &'static str {
        ["sequence", "draw", "instance", "view", "index", "vertex", "primitive"][self as usize]
    }

    /// Those that tell this mesh's rows apart.
    pub fn of(mesh: &Mesh) -> Vec<Self> {
        let first = mesh.batches.first().cloned().unwrap_or_default();
        let tells = |key: &Self| match key {
            Self::Sequence => first.sequence.is_some(),
            Self::Draw => mesh.options.draws > 1 && !matches!(mesh.stage, MeshStage::StreamOut(_)),
            Self::Instance => first.instance.is_some() && mesh.options.instances != (0..1),
            Self::View => first.view.is_some(),
            Self::Index => mesh.is_indexed,
            Self::Vertex => !mesh.origins.is_empty(),
            Self::Primitive => !matches!(mesh.stage, MeshStage::Input | MeshStage::Vertex),
        };
        Self::ALL.into_iter().filter(tells).collect()
    }

    pub fn value(self, mesh: &Mesh, row: usize) -> Option<u32> {
        let batch = mesh.batch_of(row);
        match self {
            Self::Sequence => batch.sequence,
            Self::Draw => Some(batch.draw).filter(|_| !matches!(mesh.stage, MeshStage::StreamOut(_))),
            Self::Instance => batch.instance,
            Self::View => batch.view,
            Self::Index => mesh.index(row),
            Self::Vertex => mesh.origin(row).filter(|origin| !origin.is_restart).map(|origin| origin.vertex),
            Self::Primitive => Some(((row - batch.rows.start) / mesh.shape.corners()) as u32)
                .filter(|_| !matches!(mesh.stage, MeshStage::Input | MeshStage::Vertex)),
        }
    }

    pub fn text(self, mesh: &Mesh, row: usize) -> String {
        let absent = if self == Self::Index { "restart" } else { "" };
        self.value(mesh, row).map_or(absent.into(), |value| value.to_string())
    }
}

/// One for each component of each column.
pub fn headings(mesh: &Mesh) -> Vec<String> {
    let mut headings: Vec<_> =
        ["row"].into_iter().chain(Key::of(mesh).into_iter().map(Key::name)).map(String::from).collect();
    for column in &mesh.columns {
        let axes = "xyzw".chars().take(column.components);
        headings.extend(axes.map(|axis| match column.components {
            1 => column.name.clone(),
            _ => format!("{}.{axis}", column.name),
        }));
    }
    headings
}

/// What stands under [`headings`]. A value that there is none of is empty.
pub fn cells(mesh: &Mesh, keys: &[Key], row: usize) -> Vec<String> {
    let mut cells = vec![row.to_string()];
    cells.extend(keys.iter().map(|key| key.text(mesh, row)));
    for column in 0..mesh.columns.len() {
        let has_value = mesh.has_value(row, column);
        cells
            .extend(mesh.numbers(row, column).map(|number| if has_value { number.to_string() } else { String::new() }));
    }
    cells
}

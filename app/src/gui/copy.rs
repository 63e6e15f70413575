//! Copying a value, a row or a whole table, as tab-separated text.

use super::words;
use egui::{Context, Event, Id, Response, Ui};
use framelight_protocol::{one_line, spreadsheet_text};

/// The table that Ctrl+C copies from until a row of another is clicked.
pub const EVENTS: &str = "events";
/// More would stall the window. The tables that grow past it can be exported.
const MOST_ROWS: usize = 100_000;
/// More go into a submenu.
const MOST_VALUES_IN_MENU: usize = 4;
const LONGEST_PREVIEW: usize = 36;

/// A list whose cells are put into words only when they are copied.
pub struct Table<'a> {
    id: Id,
    headings: Vec<String>,
    rows: usize,
    cells: Box<dyn Fn(usize) -> Vec<String> + 'a>,
}

impl<'a> Table<'a> {
    /// If this table was the last to be clicked, Ctrl+C copies its `selected` row, or else the one that was clicked.
    pub fn new(
        ui: &Ui,
        name: &str,
        headings: impl IntoIterator<Item: ToString>,
        rows: usize,
        selected: Option<usize>,
        cells: impl Fn(usize) -> Vec<String> + 'a,
    ) -> Self {
        let id = Id::unique(name);
        let (owner, clicked) = last_click(ui.ctx());
        if let Some(row) = selected.or(clicked).filter(|row| owner == id && *row < rows && is_key_pressed(ui.ctx())) {
            ui.copy_text(line(&cells(row)));
        }
        Self { id, headings: headings.into_iter().map(|it| it.to_string()).collect(), rows, cells: Box::new(cells) }
    }

    /// Gives a row its menu.
    pub fn offer(&self, row: &Response, index: usize) {
        self.offer_with(row, index, |_| {});
    }

    /// `first` adds the items that come before those for copying.
    pub fn offer_with(&self, row: &Response, index: usize, first: impl FnOnce(&mut Ui)) {
        note_click(row, self.id, Some(index));
        row.context_menu(|ui| {
            first(ui);
            offer_row(ui, &self.headings, &(self.cells)(index));
            let rows = self.rows.min(MOST_ROWS);
            let what = if rows < self.rows { format!("first {}", words::count(rows, "row")) } else { "table".into() };
            if table_button(ui, &what) {
                ui.copy_text(table(&self.headings, (0..rows).map(&self.cells)));
            }
        });
    }
}

/// For rows that are no list, as in a tree: whether Ctrl+C is pressed and this was the last to be clicked.
pub fn is_asked_of(row: &Response) -> bool {
    note_click(row, row.id, None);
    last_click(&row.ctx).0 == row.id && is_key_pressed(&row.ctx)
}

/// The menu's items for one row and each of its values.
pub fn offer_row(ui: &mut Ui, headings: &[impl AsRef<str>], cells: &[String]) {
    let values: Vec<_> = headings.iter().map(AsRef::as_ref).zip(cells).filter(|(_, value)| !value.is_empty()).collect();
    let offer_values = |ui: &mut Ui, verb: &str| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for (heading, value) in &values {
            let mut preview: String = one_line(value).chars().take(LONGEST_PREVIEW).collect();
            preview.extend(value.chars().nth(LONGEST_PREVIEW).map(|_| '…'));
            if ui.add(egui::Button::new(format!("{verb}{heading}")).shortcut_text(preview)).clicked() {
                ui.copy_text(inert(value));
            }
        }
    };
    if values.len() > MOST_VALUES_IN_MENU {
        ui.menu_button("Copy a value", |ui| egui::ScrollArea::vertical().show(ui, |ui| offer_values(ui, "")));
    } else {
        offer_values(ui, "Copy ");
    }
    if ui.button("Copy the row").on_hover_text("Ctrl+C copies the selected row").clicked() {
        ui.copy_text(line(cells));
    }
}

/// Says whether it was clicked.
pub fn table_button(ui: &mut Ui, what: &str) -> bool {
    ui.button(format!("Copy the {what}")).on_hover_text("With its headings, to paste into a spreadsheet").clicked()
}

pub fn table(headings: &[impl AsRef<str>], rows: impl Iterator<Item = Vec<String>>) -> String {
    std::iter::once(line(headings)).chain(rows.map(|cells| line(&cells))).map(|line| line + "\n").collect()
}

pub fn line(cells: &[impl AsRef<str>]) -> String {
    cells.iter().map(|cell| inert(cell.as_ref())).collect::<Vec<_>>().join("\t")
}

/// One cell that a spreadsheet will not run. Negative numbers stay numbers.
fn inert(text: &str) -> String {
    if text.split(", ").all(|part| part.parse::<f64>().is_ok()) { text.into() } else { spreadsheet_text(text) }
}

fn memory() -> Id {
    Id::unique("last clicked row")
}

fn last_click(ctx: &Context) -> (Id, Option<usize>) {
    ctx.data(|data| data.get_temp(memory())).unwrap_or((Id::unique(EVENTS), None))
}

fn note_click(row: &Response, owner: Id, index: Option<usize>) {
    if row.clicked() {
        row.ctx.data_mut(|data| data.insert_temp(memory(), (owner, index)));
    }
}

/// Selected text has the first claim to the key.
fn is_key_pressed(ctx: &Context) -> bool {
    ctx.input(|input| input.events.contains(&Event::Copy))
        && !ctx.text_edit_focused()
        && !ctx.plugin::<egui::text_selection::LabelSelectionState>().lock().has_selection()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_a_spreadsheet_would_run_is_marked_as_text() {
        for formula in ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\"=1\"", "-1+cmd|x"] {
            assert_eq!(inert(formula), format!("'{formula}"));
        }
    }

    #[test]
    fn numbers_stay_numbers() {
        assert_eq!(line(&["-1.5", "-2e-7", "-1, -2", "sky"]), "-1.5\t-2e-7\t-1, -2\tsky");
    }

    #[test]
    fn a_cell_cannot_start_another() {
        let rows = [vec!["a\t=1".to_owned(), "b\n=2".to_owned()]];
        assert_eq!(table(&["x", "y"], rows.into_iter()), "x\ty\na =1\tb =2\n");
    }
}

//! Columns of text.

use framelight_protocol::one_line;
use std::fmt;
use unicode_width::UnicodeWidthStr;

/// [`columns`] of a fixed number.
pub struct Table(String);

impl Table {
    pub fn new<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        Self(columns(&headings, rows.into_iter().map(Vec::from)))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A heading that starts with `>` makes its column align to the right. Each row has a cell for each heading.
pub fn columns(headings: &[impl AsRef<str>], rows: impl Iterator<Item = Vec<String>>) -> String {
    let first = headings.iter().map(|heading| heading.as_ref().trim_start_matches('>').to_owned()).collect();
    let rows: Vec<Vec<_>> =
        std::iter::once(first).chain(rows).map(|row| row.iter().map(|cell| one_line(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..headings.len()).map(width).collect();
    let lines = rows.iter().map(|row| {
        let mut line = String::new();
        for ((cell, width), heading) in row.iter().zip(&widths).zip(headings) {
            let padding = " ".repeat(width - cell.width());
            line.extend(if heading.as_ref().starts_with('>') {
                [&padding, cell, "  "]
            } else {
                [cell, &padding, "  "]
            });
        }
        line.trim_end().to_owned()
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn columns_align_by_their_width_on_a_terminal() {
        let table = super::Table::new([">id", "name", "x"], [["100".into(), "é空\n".into(), "y".into()]]);
        assert_eq!(table.to_string(), " id  name  x\n100  é空   y");
    }
}

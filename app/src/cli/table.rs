//! Columns of text.

use std::fmt;

/// A heading that starts with `>` makes its column align to the right.
pub struct Table<const N: usize> {
    right: [bool; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let first = headings.map(|heading| heading.trim_start_matches('>').to_owned());
        let printable = |row: [String; N]| row.map(|cell| printable(&cell));
        Self {
            right: headings.map(|heading| heading.starts_with('>')),
            rows: std::iter::once(first).chain(rows.into_iter().map(printable)).collect(),
        }
    }
}

/// Names come from the file, and must not break a row or steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let widths: [usize; N] =
            std::array::from_fn(|column| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        for (index, row) in self.rows.iter().enumerate() {
            let mut line = String::new();
            for ((cell, width), right) in row.iter().zip(widths).zip(self.right) {
                let padding = " ".repeat(width - cell.chars().count());
                line.extend(if right { [&padding, cell, "  "] } else { [cell, &padding, "  "] });
            }
            write!(formatter, "{}{}", if index == 0 { "" } else { "\n" }, line.trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn columns_align_by_characters() {
        let table = super::Table::new([">id", "name", "x"], [["100".into(), "é\n".into(), String::new()]]);
        assert_eq!(table.to_string(), " id  name  x\n100  é");
    }
}

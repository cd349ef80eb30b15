//! HTML. Every piece of text is escaped here, so a column's name stays text wherever it goes.

use super::chart::Shades;
use super::words::shown;

pub(super) struct Page(String);

pub(super) enum Cell {
    Heading(String),
    Text(String),
    /// Text in a narrow column.
    Chosen(String),
    Code(String),
    Figure(String),
    /// Its length, from 0 to 1.
    Bar(f64),
    /// With a shade from 0 to 1.
    Shaded(String, f64),
}

/// A chart's SVG, and its caption.
pub(super) type Figure = (String, String);

fn escaped(text: &str) -> String {
    shown(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn element(tag: &str, class: &str, text: &str) -> String {
    let class = if class.is_empty() { String::new() } else { format!(" class=\"{class}\"") };
    format!("<{tag}{class}>{}</{tag}>", escaped(text))
}

impl Cell {
    fn class(&self) -> &'static str {
        match self {
            Self::Heading(_) | Self::Text(_) => "",
            Self::Chosen(_) => "chosen",
            Self::Code(_) => "code",
            Self::Figure(_) => "figure",
            Self::Bar(_) => "bar",
            Self::Shaded(..) => "shaded",
        }
    }

    fn html(&self) -> String {
        match self {
            Self::Heading(text) => element("th", "", text),
            Self::Text(text) | Self::Chosen(text) | Self::Code(text) | Self::Figure(text) => {
                element("td", self.class(), text)
            }
            Self::Bar(length) => {
                let percent = if length.is_nan() { 0.0 } else { 100.0 * length.clamp(0.0, 1.0) };
                format!("<td class=\"bar\"><div style=\"width:{percent:.1}%\"></div></td>")
            }
            Self::Shaded(text, shade) => {
                let (colour, ink) = (Shades::BLUE.at(*shade), if *shade > 0.55 { ";color:#fff" } else { "" });
                let style = format!("background:rgb({},{},{}){ink}", colour.0, colour.1, colour.2);
                format!("<td class=\"shaded\" style=\"{style}\">{}</td>", escaped(text))
            }
        }
    }
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             {}\n<style>\n{}</style>\n</head>\n<body>\n{}\n",
            element("title", "", &format!("{title}: kernlet report")),
            include_str!("style.css"),
            element("h1", "", title),
        ))
    }

    pub fn finish(self) -> String {
        self.0 + "</body>\n</html>\n"
    }

    fn line(&mut self, html: String) {
        self.0.extend([&html, "\n"]);
    }

    pub fn section(&mut self, title: &str) {
        self.line(element("h2", "", title));
    }

    pub fn paragraph(&mut self, text: impl AsRef<str>) {
        self.line(element("p", "", text.as_ref()));
    }

    pub fn warning(&mut self, text: impl AsRef<str>) {
        self.line(element("p", "warning", text.as_ref()));
    }

    /// Large figures, each over its label.
    pub fn tiles(&mut self, tiles: impl IntoIterator<Item = (String, String)>) {
        let tile = |(figure, label): (String, String)| {
            format!("<div>{}{}</div>", element("b", "", &figure), element("span", "", &label))
        };
        self.line(format!("<div class=\"tiles\">{}</div>", tiles.into_iter().map(tile).collect::<String>()));
    }

    /// In rows of so many.
    pub fn figures(&mut self, across: usize, figures: impl IntoIterator<Item = Figure>) {
        let figure =
            |(svg, caption): Figure| format!("<figure>{svg}{}</figure>", element("figcaption", "", &caption));
        let figures: String = figures.into_iter().map(figure).collect();
        self.line(format!("<div class=\"figures across-{across}\">{figures}</div>"));
    }

    pub fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) {
        const LONG: usize = 16;
        let rows: Vec<_> = rows.into_iter().collect();
        let headings = header.iter().zip(rows.first().into_iter().flatten());
        let header: String = headings.map(|(text, below)| element("th", below.class(), text)).collect();
        let row = |row: &Vec<Cell>| format!("<tr>{}</tr>\n", row.iter().map(Cell::html).collect::<String>());
        self.line(format!(
            "<div class=\"table{}\"><table><thead><tr>{header}</tr></thead><tbody>\n{}</tbody></table></div>",
            if rows.len() > LONG { " long" } else { "" },
            rows.iter().map(row).collect::<String>()
        ));
    }
}

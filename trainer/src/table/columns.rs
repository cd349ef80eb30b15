//! Choosing columns by name or by glob, whatever their letter case, their padding and their units.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use wildmatch::WildMatch;

use super::{TableError, listed, nearest};

/// Columns that a caller asks for.
#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    /// Exactly this one.
    Name(&'a str),
    /// A name, or a glob with `*` and `?`.
    Pattern(&'a str),
}

impl<'a> Wanted<'a> {
    /// Each of `patterns`.
    pub fn patterns(patterns: &'a [String]) -> Vec<Self> {
        patterns.iter().map(|pattern| Self::Pattern(pattern)).collect()
    }

    /// How many of `wanted` are among `names`.
    pub(super) fn found(wanted: &[Self], names: &[&str]) -> usize {
        let index = Index::new(names);
        wanted.iter().filter(|&&wanted| !index.find(wanted).0.is_empty()).count()
    }

    fn text(self) -> &'a str {
        let (Self::Name(text) | Self::Pattern(text)) = self;
        text.trim()
    }
}

/// With single spaces, and none at the ends.
pub(super) fn tidied(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What two spellings of one name have in common: `Bill_Length` and `bill length`, `3.0` and `3`, or `male.` and
/// `male` in letters of any width.
pub(crate) fn folded(name: &str) -> String {
    let name = name.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(name);
    let name = name.strip_suffix('.').filter(|word| word.ends_with(char::is_alphabetic)).unwrap_or(name);
    let lower =
        if name.is_ascii() { name.to_lowercase() } else { name.nfkc().collect::<String>().to_lowercase() };
    tidied(&lower.replace('_', " "))
}

/// A name, and the unit that follows it in brackets.
pub(super) fn without_unit(name: &str) -> (&str, Option<&str>) {
    let split = |(open, close)| name.strip_suffix(close)?.rsplit_once(open);
    [('(', ')'), ('[', ']')]
        .into_iter()
        .find_map(split)
        .map_or((name, None), |(name, unit)| (name, Some(unit.trim())))
}

/// The place of `name` among `names`: spelled exactly so, or else in another way.
pub(crate) fn same_name<'n>(name: &str, mut names: impl Iterator<Item = &'n str> + Clone) -> Option<usize> {
    names.clone().position(|other| other == name).or_else(|| {
        let name = folded(name);
        names.position(|other| folded(other) == name)
    })
}

struct Index<'a> {
    names: &'a [&'a str],
    /// By their folded names, without units.
    alike: HashMap<String, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(names: &'a [&'a str]) -> Self {
        let mut alike = HashMap::<_, Vec<_>>::new();
        for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            alike.entry(folded(without_unit(name).0)).or_default().push(column);
        }
        Self { names, alike }
    }

    fn alike(&self, name: &str) -> &[usize] {
        self.alike.get(&folded(without_unit(name).0)).map_or(&[], |columns| columns)
    }

    /// Spelling counts only where it tells two columns apart. A unit may be left out, but not changed.
    fn named(&self, text: &str) -> Vec<usize> {
        let (alike, unit) = (self.alike(text), without_unit(text).1);
        let tests: [&dyn Fn(&str) -> bool; 4] = [
            &|name| name == text,
            &|name| name.to_lowercase() == text.to_lowercase(),
            &|name| without_unit(name).1.map(folded) == unit.map(folded),
            &|name| without_unit(name).1.is_none() || unit.is_none(),
        ];
        let passing =
            |test: &dyn Fn(&str) -> bool| alike.iter().copied().filter(|&c| test(self.names[c])).collect();
        tests.into_iter().map(passing).find(|columns: &Vec<_>| !columns.is_empty()).unwrap_or_default()
    }

    fn matching(&self, glob: &str) -> Vec<usize> {
        let (exact, loose) = (WildMatch::new(glob), WildMatch::new_case_insensitive(glob));
        let has_exact_twin = |name: &str| {
            let mut twins = self.alike(name).iter().map(|&twin| self.names[twin]);
            twins.any(|twin| exact.matches(twin) && twin.to_lowercase() == name.to_lowercase())
        };
        let matches = |name: &str| {
            let forms = [name, without_unit(name).0.trim_end()];
            exact.matches(name) || (forms.iter().any(|form| loose.matches(form)) && !has_exact_twin(name))
        };
        (0..self.names.len()).filter(|&c| !self.names[c].is_empty() && matches(self.names[c])).collect()
    }

    /// The columns, and whether it took a glob to find them.
    fn find(&self, wanted: Wanted<'_>) -> (Vec<usize>, bool) {
        match (self.named(wanted.text()), wanted) {
            (none, Wanted::Pattern(glob)) if none.is_empty() && glob.contains(['*', '?']) => {
                (self.matching(wanted.text()), true)
            }
            (columns, _) => (columns, false),
        }
    }
}

pub(super) fn select(header: &[String], wanted: &[Wanted<'_>]) -> Result<Vec<usize>, TableError> {
    let names: Vec<_> = header.iter().map(String::as_str).collect();
    let index = Index::new(&names);
    let (mut chosen, mut askers) = (Vec::new(), HashMap::new());
    for &wanted in wanted {
        let (text, (columns, by_glob)) = (wanted.text(), index.find(wanted));
        let absent =
            |text: &str| TableError::NoColumn { wanted: text.into(), hint: nearest(text, &names, "columns") };
        let is_repeated = |&&column: &&usize| {
            index.alike(names[column]).iter().any(|&twin| twin != column && names[twin] == names[column])
        };
        if columns.is_empty() {
            return Err(absent(text));
        } else if let Some(&column) = columns.iter().find(is_repeated) {
            return Err(TableError::SameName(names[column].to_owned()));
        } else if !by_glob && columns.len() > 1 {
            let names = listed(columns.iter().map(|&column| names[column]));
            return Err(TableError::SeveralColumns { wanted: text.into(), names });
        }
        for column in columns {
            match (askers.insert(column, text), wanted) {
                (None, _) => chosen.push(column),
                // One column cannot stand in for two.
                (Some(other), Wanted::Name(_)) if other != text => {
                    return Err(absent(if text == names[column] { other } else { text }));
                }
                _ => {}
            }
        }
    }
    Ok(chosen)
}

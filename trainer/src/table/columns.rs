//! Choosing columns by name or by glob, whatever their letter case.

use std::collections::{HashMap, HashSet};

use wildmatch::WildMatch;

use super::{TableError, quoted};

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
        wanted.iter().filter(|&&wanted| !index.find(wanted).is_empty()).count()
    }

    fn text(self) -> &'a str {
        let (Self::Name(text) | Self::Pattern(text)) = self;
        text.trim()
    }
}

/// The place of `name` among `names`: spelled exactly so, or else in another letter case.
pub(crate) fn same_name<'n>(name: &str, mut names: impl Iterator<Item = &'n str> + Clone) -> Option<usize> {
    names.clone().position(|other| other == name).or_else(|| {
        let name = name.to_lowercase();
        names.position(|other| other.to_lowercase() == name)
    })
}

struct Index<'a> {
    names: &'a [&'a str],
    by_lower_case: HashMap<String, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(names: &'a [&'a str]) -> Self {
        let mut by_lower_case = HashMap::<_, Vec<_>>::new();
        for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            by_lower_case.entry(name.to_lowercase()).or_default().push(column);
        }
        Self { names, by_lower_case }
    }

    /// Letter case counts only where it tells two columns apart.
    fn find(&self, wanted: Wanted<'_>) -> Vec<usize> {
        let text = wanted.text();
        let (loose, exact): (Vec<_>, Vec<_>) = match (self.by_lower_case.get(&text.to_lowercase()), wanted) {
            (Some(columns), _) => {
                (columns.clone(), columns.iter().copied().filter(|&c| self.names[c] == text).collect())
            }
            (None, Wanted::Pattern(_)) if text.contains(['*', '?']) => {
                let matching = |glob: WildMatch| {
                    (0..self.names.len())
                        .filter(move |&c| !self.names[c].is_empty() && glob.matches(self.names[c]))
                };
                let exact: Vec<_> = matching(WildMatch::new(text)).collect();
                let is_twin = |c: usize| self.twins(c).iter().any(|twin| exact.contains(twin));
                (
                    matching(WildMatch::new_case_insensitive(text))
                        .filter(|&c| exact.contains(&c) || !is_twin(c))
                        .collect(),
                    Vec::new(),
                )
            }
            (None, _) => Default::default(),
        };
        if exact.is_empty() { loose } else { exact }
    }

    /// The columns whose name differs from this one's in letter case at most, itself included.
    fn twins(&self, column: usize) -> &[usize] {
        &self.by_lower_case[&self.names[column].to_lowercase()]
    }
}

pub(super) fn select(header: &[String], wanted: &[Wanted<'_>]) -> Result<Vec<usize>, TableError> {
    let names: Vec<_> = header.iter().map(String::as_str).collect();
    let index = Index::new(&names);
    let (mut chosen, mut seen) = (Vec::new(), HashSet::new());
    for &wanted in wanted {
        let columns = index.find(wanted);
        if columns.is_empty() {
            return Err(TableError::NoColumn {
                wanted: wanted.text().to_owned(),
                hint: hint(wanted.text(), &names),
            });
        }
        let is_one_name = index.by_lower_case.contains_key(&wanted.text().to_lowercase());
        for &column in &columns {
            let repeated =
                index.twins(column).iter().any(|&twin| twin != column && names[twin] == names[column]);
            if repeated || (is_one_name && columns.len() > 1) {
                return Err(TableError::SameName(names[column].to_owned()));
            }
        }
        chosen.extend(columns.into_iter().filter(|&column| seen.insert(column)));
    }
    Ok(chosen)
}

fn hint(wanted: &str, names: &[&str]) -> String {
    const LISTED: usize = 12;
    let likeness = |name: &str| strsim::jaro_winkler(&wanted.to_lowercase(), &name.to_lowercase());
    let nearest = names.iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    if let Some((0.85.., name)) = nearest {
        return format!("the nearest name is {}", quoted(name));
    }
    let listed: Vec<_> = names.iter().take(LISTED).map(|name| quoted(name)).collect();
    format!("the columns are {}{}", listed.join(", "), if names.len() > LISTED { ", …" } else { "" })
}

//! Identifiers of C for the names of the source.

use rustc_hash::FxHashSet;

/// The words of C and C++, and the macros of the headers in use and of common compilers.
const RESERVED: &str = "auto break case char const continue default do double else enum extern float for goto if \
    inline int long register restrict return short signed sizeof static struct switch typedef union unsigned void \
    volatile while bool true false asm typeof typeof_unqual alignas alignof constexpr nullptr static_assert \
    thread_local and and_eq bitand bitor catch class compl delete explicit export friend mutable namespace new \
    noexcept not not_eq operator or or_eq private protected public template this throw try typeid typename using \
    virtual xor xor_eq NULL offsetof errno EOF stdin stdout stderr assert main linux unix i386 sun CHAR_BIT LONG_BIT \
    WORD_BIT NZERO PIPE_BUF MAX_INPUT MAX_CANON";

/// The names that are taken in one scope.
#[derive(Clone)]
pub(super) struct Names {
    /// Starts every name at the level of the file.
    pub prefix: String,
    taken: FxHashSet<String>,
}

fn spelt(name: &str) -> String {
    name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}

fn is_reserved(name: &str) -> bool {
    let is_macro =
        !name.contains(char::is_lowercase) && ["_MAX", "_MIN", "_C", "_WIDTH"].iter().any(|end| name.ends_with(end));
    is_macro || name.ends_with("_t") && name.contains("int") || RESERVED.split_whitespace().any(|word| word == name)
}

impl Names {
    pub fn new(stem: &str) -> Names {
        let (stem, taken) = (spelt(stem).to_lowercase(), FxHashSet::default());
        Names {
            prefix: if stem.starts_with(|it: char| it.is_ascii_alphabetic()) { stem } else { format!("model_{stem}") },
            taken,
        }
    }

    fn unique(&mut self, mut name: String) -> String {
        while is_reserved(&name) || !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// For a member, a local or a label. It differs from every name at the level of the file, even a later one.
    pub fn inner(&mut self, name: &str) -> String {
        let name = spelt(name);
        let is_plain =
            !name.starts_with('_') && !format!("{}_", name.to_lowercase()).starts_with(&format!("{}_", self.prefix));
        self.unique(if is_plain {
            name
        } else {
            format!("{}{name}", if self.prefix.starts_with('v') { 'w' } else { 'v' })
        })
    }

    /// For a type or a function.
    pub fn outer(&mut self, name: &str) -> String {
        self.unique(format!("{}_{}", self.prefix, spelt(name)))
    }

    /// For a macro or the member of an enum.
    pub fn constant(&mut self, name: &str) -> String {
        self.unique(format!("{}_{}", self.prefix.to_uppercase(), spelt(name)))
    }

    /// A new scope in which only these are taken.
    pub fn scope(&self, taken: &[&str]) -> Names {
        Names { prefix: self.prefix.clone(), taken: taken.iter().map(|name| (*name).to_owned()).collect() }
    }
}

/// Whether code reads a variable: it names it, other than in a comment, as a member or as the target of `=`.
pub(super) fn reads(code: &str, variable: &str) -> bool {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    code.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, after)| after)).any(|part| {
        part.match_indices(variable).any(|(at, _)| {
            let (before, after) = (&part[..at], &part[at + variable.len()..]);
            !before.ends_with(is_word)
                && !before.ends_with('.')
                && !before.ends_with("->")
                && !after.starts_with(is_word)
                && !after.starts_with(" = ")
        })
    })
}

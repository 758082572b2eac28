//! The lines of a deck, with those of the files that it includes in their places.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::iter::{Peekable, Zip};
use std::ops::RangeFrom;
use std::path::{Path, PathBuf};

use super::cards::Line;
use crate::Result;
use crate::files::{LARGEST_FILE, digest};

/// Files open within one another, beside the deck itself. Abaqus allows five.
const DEEPEST: usize = 16;

/// Inclusions in one deck.
const MOST_INCLUSIONS: usize = 10_000;

/// Bytes of text that is included a second time, by which a few small files could fill the memory.
const MOST_REPEATED: usize = 16 << 20;

/// Gives the content of a file that is named from the deck's folder, or `None` if there is none.
pub type Loader<'a> = &'a mut dyn FnMut(&Path) -> Result<Option<Vec<u8>>>;

/// An included file, and the place for the next. Lines borrow from it while more are added.
pub struct Source {
    path: PathBuf,
    text: String,
    next: Shelf,
}

/// A place for an included file.
#[derive(Default)]
pub struct Shelf(OnceCell<Box<Source>>);

impl Drop for Shelf {
    /// One link at a time, where the default would recurse through the whole chain.
    fn drop(&mut self) {
        let mut rest = self.0.take();
        while let Some(mut source) = rest {
            rest = source.next.0.take();
        }
    }
}

struct Open<'a> {
    /// From the deck's folder.
    name: PathBuf,
    path: &'a Path,
    lines: Peekable<Zip<std::str::Lines<'a>, RangeFrom<usize>>>,
}

/// The lines that are neither blank nor comments.
pub struct Lines<'a> {
    /// The deck first, and the file being read last.
    open: Vec<Open<'a>>,
    folder: &'a Path,
    shelf: &'a Shelf,
    load: Loader<'a>,
    seen: BTreeSet<String>,
    inclusions: usize,
    bytes: usize,
    repeated: usize,
}

impl<'a> Open<'a> {
    fn new(name: PathBuf, path: &'a Path, text: &'a str) -> Self {
        Self { name, path, lines: text.lines().zip(1..).peekable() }
    }

    fn next_if(&mut self, is_wanted: impl Fn(&Line) -> bool) -> Option<Line<'a>> {
        loop {
            let &(text, number) = self.lines.peek()?;
            let line = Line { path: self.path, number, text: text.trim() };
            let is_blank = line.text.is_empty() || line.text.starts_with("**");
            (is_blank || is_wanted(&line)).then(|| self.lines.next())?;
            if !is_blank {
                return Some(line);
            }
        }
    }
}

impl<'a> Lines<'a> {
    /// The lines of the deck `text` at `path`. Included files are kept on the empty `shelf`.
    pub fn new(text: &'a str, path: &'a Path, shelf: &'a Shelf, load: Loader<'a>) -> Self {
        let open = vec![Open::new(path.file_name().unwrap_or_default().into(), path, text)];
        let (folder, bytes) = (path.parent().unwrap_or(path), text.len());
        Self { open, folder, shelf, load, seen: BTreeSet::new(), inclusions: 0, bytes, repeated: 0 }
    }

    pub fn next(&mut self) -> Option<Line<'a>> {
        loop {
            match self.open.last_mut()?.next_if(|_| true) {
                None => self.open.pop(),
                line => return line,
            };
        }
    }

    /// The next line of the same file, if it `is_wanted`.
    pub fn next_if(&mut self, is_wanted: impl Fn(&Line) -> bool) -> Option<Line<'a>> {
        self.open.last_mut()?.next_if(is_wanted)
    }

    /// Continues with the file `name`, which `line` asks for. Gives whether it exists.
    pub fn include(&mut self, name: &str, line: Line) -> Result<bool> {
        let Some((name, bytes)) = self.find(name, line)? else { return Ok(false) };
        let path = self.folder.join(&name);
        self.inclusions += 1;
        self.bytes += bytes.len();
        if !self.seen.insert(digest(&bytes)) {
            self.repeated += bytes.len();
        }
        let excess = if self.open.iter().any(|open| open.name == name) {
            "includes itself".into()
        } else if self.open.len() > DEEPEST {
            format!(
                "is past the limit of {DEEPEST} includes within one another, or includes itself"
            )
        } else if self.inclusions > MOST_INCLUSIONS {
            format!("is past the limit of {MOST_INCLUSIONS} includes")
        } else if self.repeated > MOST_REPEATED {
            format!("is past the limit of {} MiB of repeated includes", MOST_REPEATED >> 20)
        } else if self.bytes as u64 > LARGEST_FILE {
            "takes the deck past the limit of 1 GiB".into()
        } else {
            let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            let next = Shelf::default();
            let source = self.shelf.0.get_or_init(|| Box::new(Source { path, text, next }));
            self.shelf = &source.next;
            self.open.push(Open::new(name, &source.path, &source.text));
            return Ok(true);
        };
        Err(line.error(format!("{} {excess}", path.display())))
    }

    /// Solvers look from the job's folder, and some preprocessors from that of the including file.
    fn find(&mut self, name: &str, line: Line) -> Result<Option<(PathBuf, Vec<u8>)>> {
        let name = PathBuf::from(name.replace('\\', "/"));
        let beside = self.open.last().and_then(|open| open.name.parent());
        let mut names = vec![name.clone(), beside.unwrap_or(Path::new("")).join(name)];
        names.dedup();
        let mut found = Vec::new();
        for name in names {
            let bytes = (self.load)(&name).map_err(|error| line.error(error))?;
            found.extend(bytes.map(|bytes| (name, bytes)));
        }
        if let [(first, one), (second, other)] = &found[..]
            && one != other
        {
            let [first, second] = [first, second].map(|name| self.folder.join(name));
            let (first, second) = (first.display(), second.display());
            return Err(line.error(format!("both {first} and {second} fit; rename one of them")));
        }
        Ok(found.into_iter().next())
    }
}

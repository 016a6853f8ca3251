//! A file's content, unpacked and in UTF-8.

mod gzip;
mod padding;

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use padding::Cuts;

use crate::{Error, Result};

/// The bytes read between two looks for padding.
const BLOCK: u64 = 1 << 18;

/// A whole file in memory, with its name for messages.
pub(crate) struct Source<'a> {
    pub path: &'a Path,
    pub bytes: Vec<u8>,
    cuts: Cuts,
}

impl<'a> Source<'a> {
    pub fn read(path: &'a Path) -> Result<Self> {
        let mut source = Self::of_text(path, "");
        let is_utf16 = source.load().map_err(|cause| match cause.kind() {
            ErrorKind::FileTooLarge => Error::input(path, None, cause),
            ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                Error::input(path, None, format!("the gzip data is damaged: {cause}"))
            }
            _ => Error::io(path, cause),
        })?;
        // The decoder puts this one character for any damage, which would merge labels.
        if is_utf16 && let Some(at) = memchr::memmem::find(&source.bytes, "\u{fffd}".as_bytes()) {
            return Err(source.error_at(at, "the UTF-16 text is damaged; save the file again"));
        }
        Ok(source)
    }

    /// Text that is already in memory, and that messages call `name`.
    pub fn of_text(name: &'a Path, text: &str) -> Self {
        Self {
            path: name,
            bytes: text.into(),
            cuts: Cuts::default(),
        }
    }

    /// Fills `bytes`, and returns whether the file was in UTF-16.
    fn load(&mut self) -> io::Result<bool> {
        let file = File::open(self.path)?;
        let size = file.metadata()?.len();
        let mut file = BufReader::new(file);
        if !file.fill_buf()?.starts_with(gzip::MAGIC) {
            // If that is too much, the file may yet fit without its padding.
            let _ = self.bytes.try_reserve((size + BLOCK) as usize);
            return self.decode(file);
        }
        let mut packed = Vec::new();
        file.read_to_end(&mut packed)?;
        self.decode(BufReader::new(gzip::Unpacker::new(&packed)))
    }

    fn decode(&mut self, mut content: impl BufRead) -> io::Result<bool> {
        let is_utf16 = matches!(content.fill_buf()?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let mut decoder = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(content);
        loop {
            let start = self.bytes.len();
            if (&mut decoder).take(BLOCK).read_to_end(&mut self.bytes)? == 0 {
                return Ok(is_utf16);
            }
            self.cuts.shorten(&mut self.bytes, start);
        }
    }

    /// The number in the file of a line of `bytes`.
    pub fn line(&self, line: usize) -> usize {
        line + self.cuts.lines_above(line)
    }

    /// An error on the line that holds byte `offset`.
    pub fn error_at(&self, offset: usize, cause: impl ToString) -> Error {
        let line = self.line(1 + line_ends(&self.bytes[..offset]));
        Error::input(self.path, line, cause)
    }

    pub fn text(&self) -> Result<&str> {
        let end = memchr::memchr(0, &self.bytes).unwrap_or(self.bytes.len());
        let (offset, what) = match str::from_utf8(&self.bytes[..end]) {
            Ok(text) if end == self.bytes.len() => return Ok(text),
            Ok(_) => (end, "a NUL byte, which is not text"),
            Err(error) => (error.valid_up_to(), "a byte that is not UTF-8"),
        };
        let advice = match self.bytes.starts_with(b"\x93NUMPY") {
            true => "save the array as text, with numpy.savetxt",
            false => {
                "save the file as text in the UTF-8 encoding (in a spreadsheet, \"CSV UTF-8\"; \
                 in SciPy, with scipy.io.mmwrite)"
            }
        };
        Err(self.error_at(offset, format!("there is {what}; {advice}")))
    }
}

/// How many lines end in `bytes`, with LF, CR LF or CR.
pub(crate) fn line_ends(bytes: &[u8]) -> usize {
    let count = |end: u8| memchr::memchr_iter(end, bytes).count();
    match count(b'\r') {
        0 => count(b'\n'),
        returns => returns + count(b'\n') - bytes.windows(2).filter(|pair| pair == b"\r\n").count(),
    }
}

/// The offset of the first line end at or after `from`, or the length.
pub(crate) fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |at| from + at)
}

/// The extension of `path` in lower case, passing over `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    name.rsplit_once('.').map_or("", |(_, last)| last).into()
}

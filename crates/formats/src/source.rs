//! A file's content, unpacked and in UTF-8.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{Error, Result};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// A whole file in memory, with its name for messages.
pub(crate) struct Source<'a> {
    pub path: &'a Path,
    pub bytes: Vec<u8>,
}

impl<'a> Source<'a> {
    pub fn read(path: &'a Path) -> Result<Self> {
        let bytes = content(path).map_err(|cause| match cause.kind() {
            ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                Error::input(path, None, format!("the gzip data is damaged: {cause}"))
            }
            _ => Error::io(path, cause),
        })?;
        Ok(Self { path, bytes })
    }

    /// An error on the line that holds byte `offset`.
    pub fn error_at(&self, offset: usize, cause: impl ToString) -> Error {
        Error::input(self.path, 1 + line_ends(&self.bytes[..offset]), cause)
    }

    pub fn text(&self) -> Result<&str> {
        let end = memchr::memchr(0, &self.bytes).unwrap_or(self.bytes.len());
        let (offset, what) = match str::from_utf8(&self.bytes[..end]) {
            Ok(text) if end == self.bytes.len() => return Ok(text),
            Ok(_) => (end, "a NUL byte, which is not text"),
            Err(error) => (error.valid_up_to(), "a byte that is not UTF-8"),
        };
        let advice =
            "save the file as text in the UTF-8 encoding (in a spreadsheet, \"CSV UTF-8\")";
        Err(self.error_at(offset, format!("there is {what}; {advice}")))
    }
}

fn content(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    bytes.try_reserve(file.metadata()?.len() as usize)?;
    let mut file = BufReader::new(file);
    let unpacked: Box<dyn Read> = if file.fill_buf()?.starts_with(GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(unpacked)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// How many lines end in `bytes`, with LF, CR LF or CR.
pub(crate) fn line_ends(bytes: &[u8]) -> usize {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| bytes[at] == b'\r' || at == 0 || bytes[at - 1] != b'\r')
        .count()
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

//! Unpacks gzip, up to a limit.

use std::io::{self, ErrorKind, Read};

use flate2::bufread::GzDecoder;

pub(super) const MAGIC: &[u8] = b"\x1f\x8b";

/// A file may unpack to this many bytes, or to `GREATEST_RATIO` times its size if that is more.
const LIMIT: u64 = 1 << 30;
const GREATEST_RATIO: u64 = 32;

/// The members of a gzip file, one after another. Zeros may follow them, as from a tape or `dd`.
struct Members<'a>(GzDecoder<&'a [u8]>);

impl Read for Members<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = self.0.read(out)?;
            if len > 0 || out.is_empty() {
                return Ok(len);
            }
            let rest = *self.0.get_ref();
            match rest.iter().position(|&byte| byte != 0) {
                Some(next) => self.0 = GzDecoder::new(&rest[next..]),
                None => return Ok(0),
            }
        }
    }
}

/// The content of a gzip file. One that is past the limit fails long before it fills the memory.
pub(super) struct Unpacker<'a> {
    packed: &'a [u8],
    members: Members<'a>,
    /// What may yet be unpacked before the whole is measured, which few real files ever need.
    allowance: Option<usize>,
}

impl<'a> Unpacker<'a> {
    pub fn new(packed: &'a [u8]) -> Self {
        Self {
            packed,
            members: Members(GzDecoder::new(packed)),
            allowance: Some((8 << 20) + 8 * packed.len()),
        }
    }

    fn check_size(&self) -> io::Result<()> {
        let limit = LIMIT.max(GREATEST_RATIO * self.packed.len() as u64);
        let content = Members(GzDecoder::new(self.packed)).take(limit + 1);
        if io::copy(
            &mut io::BufReader::with_capacity(1 << 18, content),
            &mut io::sink(),
        )? <= limit
        {
            return Ok(());
        }
        let cause = format!(
            "this unpacks to more than the limit of 1 GiB, or {GREATEST_RATIO} times the file's \
             size; if it is meant to, unpack it first"
        );
        Err(io::Error::new(ErrorKind::FileTooLarge, cause))
    }
}

impl Read for Unpacker<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.members.read(out)?;
        if let Some(allowance) = self.allowance {
            self.allowance = allowance.checked_sub(len);
            if self.allowance.is_none() {
                self.check_size()?;
            }
        }
        Ok(len)
    }
}

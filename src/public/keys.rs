//! The secret keys, and the encryption of one ID.

use std::{env, fmt, str::FromStr, sync::OnceLock};

use aes::{
    Aes256, Block,
    cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit},
};

use super::{
    error::{BadKey, KEYS_VARIABLE, ParsePublicIdError, Problem, SetupError, Unread},
    prefix::Prefix,
    text::{self, Text},
};
use crate::{Id, snippet::Snippet};

pub(super) static INSTALLED: OnceLock<Keys> = OnceLock::new();

/// One or more AES-256 keys. The first writes public IDs, and each reads them. They are never printed.
///
/// As text, each key is 64 hex digits, such as `openssl rand -hex 32` prints, with commas between them.
///
/// ```
/// use snowmint::{Id, public::{Keys, Prefix}};
///
/// let (old, new) = ("0f".repeat(32), "a7".repeat(32));
/// let (before, after): (Keys, Keys) = (old.parse()?, format!("{new},{old}").parse()?);
/// let (prefix, id) = (Prefix::constant("ord"), Id::from_u64(7));
///
/// assert_eq!(after.decode(prefix, &before.encode(prefix, id))?, id); // old texts are still read
/// assert_ne!(after.encode(prefix, id), before.encode(prefix, id));
/// assert_eq!(format!("{after:?}"), "Keys { count: 2, .. }");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Keys {
    /// Never empty.
    ciphers: Vec<Aes256>,
}

impl Keys {
    /// The keys in the environment variable `SNOWMINT_PUBLIC_KEYS`.
    ///
    /// ```no_run
    /// snowmint::public::Keys::from_env()?.install()?;
    /// # Ok::<(), snowmint::public::SetupError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the variable is not set or empty, or a key is not 64 hex digits.
    pub fn from_env() -> Result<Self, SetupError> {
        match env::var_os(KEYS_VARIABLE).unwrap_or_default().to_string_lossy().trim() {
            "" => Err(SetupError(Problem::Unset)),
            list => Self::read(list).map_err(|key| SetupError(Problem::BadVariable(key))),
        }
    }

    /// Makes these the keys of every [`PublicId`](super::PublicId), for the rest of the process. Call it at
    /// start-up. Installing the same keys again does nothing, so each test may do it.
    ///
    /// ```
    /// use snowmint::public::Keys;
    ///
    /// "0f".repeat(32).parse::<Keys>()?.install()?;
    /// assert!("a7".repeat(32).parse::<Keys>()?.install().is_err());
    /// # Ok::<(), snowmint::public::SetupError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If other keys are installed already. Those stay.
    pub fn install(self) -> Result<(), SetupError> {
        let installed = INSTALLED.get_or_init(|| self.clone());
        if installed.samples().eq(self.samples()) {
            Ok(())
        } else {
            Err(SetupError(Problem::OtherKeysInstalled))
        }
    }

    /// The public text of an ID, under the first key. This and [`decode`](Self::decode) are for programs that
    /// learn the prefix at run time, or have several sets of keys. Others use [`PublicId`](super::PublicId).
    ///
    /// ```
    /// let keys: snowmint::public::Keys = "0f".repeat(32).parse()?;
    /// assert_eq!(&*keys.encode("ord".parse()?, 396492162121940992.into()), "ord_3HmWc08XpxQ6DzI8NRKjet");
    /// # Ok::<(), snowmint::public::SetupError>(())
    /// ```
    pub fn encode(&self, prefix: Prefix, id: Id) -> Text {
        let plain = (u128::from(id.to_u64()) << 64) + u128::from(u64::from_be_bytes(prefix.padded));
        text::write(prefix, encrypt(&self.ciphers[0], plain))
    }

    /// The ID in a text that one of the keys wrote with this prefix.
    ///
    /// ```
    /// let keys: snowmint::public::Keys = "0f".repeat(32).parse()?;
    /// assert_eq!(keys.decode("ord".parse()?, "ord_3HmWc08XpxQ6DzI8NRKjet")?.to_u64(), 396492162121940992);
    /// assert!(keys.decode("usr".parse()?, "usr_3HmWc08XpxQ6DzI8NRKjet").is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For any other text.
    pub fn decode(&self, prefix: Prefix, text: &str) -> Result<Id, ParsePublicIdError> {
        let has_prefix = |plain: &u128| *plain as u64 == u64::from_be_bytes(prefix.padded);
        text::read(prefix, text)
            .and_then(|block| self.ciphers.iter().map(|cipher| decrypt(cipher, block)).find(has_prefix))
            .map(|plain| Id::from_u64((plain >> 64) as u64))
            .ok_or_else(|| ParsePublicIdError(Unread::Refused(Snippet::new(text))))
    }

    fn read(list: &str) -> Result<Self, BadKey> {
        let ciphers =
            list.split(',').map(str::trim).zip(1..).map(|(hex, number)| {
                cipher_of(hex).ok_or(BadKey { number, characters: hex.chars().count() })
            });
        Ok(Self { ciphers: ciphers.collect::<Result<_, _>>()? })
    }

    /// A cipher does not give its key back, so keys are compared by what they make of one block.
    fn samples(&self) -> impl Iterator<Item = u128> {
        self.ciphers.iter().map(|cipher| encrypt(cipher, 0))
    }
}

fn cipher_of(hex: &str) -> Option<Aes256> {
    let mut key = [0; 32];
    if hex.len() != 2 * key.len() {
        return None;
    }
    for (at, bytes) in key.chunks_mut(8).enumerate() {
        bytes.copy_from_slice(&Id::from_hex(hex.get(16 * at..16 * (at + 1))?).ok()?.to_be_bytes());
    }
    Some(Aes256::new(&key.into()))
}

fn encrypt(cipher: &Aes256, plain: u128) -> u128 {
    let mut block = Block::from(plain.to_be_bytes());
    cipher.encrypt_block(&mut block);
    u128::from_be_bytes(block.into())
}

fn decrypt(cipher: &Aes256, encrypted: u128) -> u128 {
    let mut block = Block::from(encrypted.to_be_bytes());
    cipher.decrypt_block(&mut block);
    u128::from_be_bytes(block.into())
}

impl FromStr for Keys {
    type Err = SetupError;

    fn from_str(list: &str) -> Result<Self, SetupError> {
        Self::read(list).map_err(|key| SetupError(Problem::BadKey(key)))
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").field("count", &self.ciphers.len()).finish_non_exhaustive()
    }
}

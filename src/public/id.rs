//! An ID that shows only its public text.

use std::{
    fmt,
    hash::{Hash, Hasher},
    str::FromStr,
};

use super::{
    error::{NOT_INSTALLED, ParsePublicIdError, Unread},
    keys::INSTALLED,
    prefix::Prefix,
    text::Text,
};
use crate::TypedId;

/// Gives a kind of thing its prefix, and names its [`PublicId`](crate::public::PublicId).
///
/// ```
/// # use snowmint::public::{Kind, PublicId};
/// pub struct Order;
/// snowmint::public_id!(pub OrderId for Order, "ord");
///
/// fn same_type(id: OrderId) -> PublicId<Order> {
///     id
/// }
/// assert_eq!(Order::PREFIX.to_string(), "ord");
/// ```
///
/// A prefix that is not 1 to 8 of `a-z0-9` fails the build:
///
/// ```compile_fail,E0080
/// struct Order;
/// snowmint::public_id!(OrderId for Order, "Ord");
/// ```
#[macro_export]
macro_rules! public_id {
    ($(#[$attribute:meta])* $visibility:vis $name:ident for $kind:ty, $prefix:expr $(,)?) => {
        $(#[$attribute])*
        $visibility type $name = $crate::public::PublicId<$kind>;

        impl $crate::public::Kind for $kind {
            const PREFIX: $crate::public::Prefix = $crate::public::Prefix::constant($prefix);
        }

        // A constant in an `impl` is checked only where it is used.
        const _: $crate::public::Prefix = <$kind as $crate::public::Kind>::PREFIX;
    };
}

/// A kind of thing that has public IDs. [`public_id!`](crate::public_id) implements it.
pub trait Kind {
    /// Give each kind its own: two kinds with one prefix accept each other's IDs.
    const PREFIX: Prefix;
}

/// The ID of a `T`, as the outside sees it. The [module](crate::public) has an example.
///
/// `Display`, `Debug`, `FromStr` and serde, in every format, know only the public text. There is no `Ord`, since a
/// sorted list would tell which thing is older. The one way to the number is [`plain`](Self::plain):
///
/// ```compile_fail,E0277
/// # struct Order;
/// # snowmint::public_id!(OrderId for Order, "ord");
/// fn leak(id: OrderId) -> snowmint::TypedId<Order> {
///     id.into()
/// }
/// ```
///
/// # Panics
///
/// `Display` panics if the program has not [installed](super::Keys::install) its keys. Parsing and serde return an
/// error that says so, and there is no default key:
///
/// ```
/// # struct Order;
/// # snowmint::public_id!(OrderId for Order, "ord");
/// let error = "ord_3HmWc08XpxQ6DzI8NRKjet".parse::<OrderId>().unwrap_err();
/// assert!(error.to_string().starts_with("public IDs have no keys"));
/// ```
pub struct PublicId<T: ?Sized>(TypedId<T>);

impl<T: ?Sized> PublicId<T> {
    /// The ID as the database has it. It tells its time, so keep it inside the service.
    ///
    /// ```
    /// # struct Order;
    /// # snowmint::public_id!(OrderId for Order, "ord");
    /// let stored = snowmint::Generator::new(1)?.next_id()?.typed::<Order>();
    /// assert_eq!(OrderId::from(stored).plain(), stored);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub const fn plain(self) -> TypedId<T> {
        self.0
    }
}

impl<T: Kind + ?Sized> PublicId<T> {
    /// The error is for the programmer, who has installed no keys.
    pub(crate) fn text(self) -> Result<Text, &'static str> {
        Ok(INSTALLED.get().ok_or(NOT_INSTALLED)?.encode(T::PREFIX, self.0.untyped()))
    }
}

impl<T: Kind + ?Sized> From<TypedId<T>> for PublicId<T> {
    #[inline]
    fn from(id: TypedId<T>) -> Self {
        Self(id)
    }
}

impl<T: Kind + ?Sized> FromStr for PublicId<T> {
    type Err = ParsePublicIdError;

    fn from_str(text: &str) -> Result<Self, ParsePublicIdError> {
        let keys = INSTALLED.get().ok_or(ParsePublicIdError(Unread::NotInstalled))?;
        keys.decode(T::PREFIX, text).map(|id| Self(id.typed()))
    }
}

impl<T: Kind + ?Sized> fmt::Display for PublicId<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An `Err` would make `format!` panic too, but without saying why.
        self.text().unwrap_or_else(|why| panic!("{why}")).fmt(f)
    }
}

impl<T: Kind + ?Sized> fmt::Debug for PublicId<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.text() {
            Ok(text) => write!(f, "PublicId({text})"),
            Err(_) => write!(f, "PublicId({}, no keys)", T::PREFIX),
        }
    }
}

// These are written out because a derive would ask the same trait of `T`.

impl<T: ?Sized> Clone for PublicId<T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for PublicId<T> {}

impl<T: ?Sized> PartialEq for PublicId<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: ?Sized> Eq for PublicId<T> {}

impl<T: ?Sized> Hash for PublicId<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

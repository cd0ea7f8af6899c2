//! `Id` as a `BIGINT` column or key of a SeaORM 2 entity.

use std::{error::Error, sync::Arc};

use sea_orm::{
    ActiveValue, ColIdx, DbErr, IntoActiveValue, QueryResult, TryFromU64, TryGetError, TryGetable, Value,
    sea_query::{self, ArrayType, ColumnType, Nullable, ValueTypeErr},
};

use crate::{Id, TypedId};

/// SeaORM gives a conversion no way to fail, and panics when it binds a `u64` of 2^63 or more for
/// PostgreSQL or SQLite. Anyone can put such an ID in a request, so it goes as the bytes of its decimal
/// digits instead. PostgreSQL refuses those, MySQL reads the number, and SQLite keeps them whole, where it
/// would round a string to a float.
fn to_value(id: Id) -> Value {
    i64::try_from(id).map_or_else(|_| id.to_string().into_bytes().into(), Value::from)
}

fn from_value(value: Value) -> Option<Id> {
    match value {
        Value::BigInt(Some(number)) => number.try_into().ok(),
        Value::BigUnsigned(Some(number)) => Some(number.into()),
        Value::Bytes(Some(digits)) => str::from_utf8(&digits).ok()?.parse().ok(),
        _ => None,
    }
}

/// SeaORM does not say what type a column has, so this tries each type that can hold an ID.
fn from_row(row: &QueryResult, column: impl ColIdx) -> Result<Id, TryGetError> {
    match i64::try_get_by(row, column) {
        Ok(number) => Id::try_from(number).map_err(|error| not_an_id("i64", error)),
        Err(null @ TryGetError::Null(_)) => Err(null),
        Err(mismatch) => {
            if let Ok(number) = u64::try_get_by(row, column) {
                return Ok(number.into());
            }
            let digits = Vec::<u8>::try_get_by(row, column).map_err(|_| mismatch)?;
            String::from_utf8_lossy(&digits).parse().map_err(|error| not_an_id("bytes", error))
        }
    }
}

fn not_an_id(from: &'static str, error: impl Error + Send + Sync + 'static) -> TryGetError {
    DbErr::TryIntoErr { from, into: "Id", source: Arc::new(error) }.into()
}

/// `Id` and `TypedId` need the same six traits. Both convert to and from a `u64`.
macro_rules! column_type {
    ($id:ty $(, $mark:ident)?) => {
        impl$(<$mark: ?Sized>)? From<$id> for Value {
            fn from(id: $id) -> Self {
                to_value(id.to_u64().into())
            }
        }

        impl$(<$mark: ?Sized>)? TryGetable for $id {
            fn try_get_by<I: ColIdx>(row: &QueryResult, column: I) -> Result<Self, TryGetError> {
                from_row(row, column).map(|id| id.to_u64().into())
            }
        }

        impl$(<$mark: ?Sized>)? sea_query::ValueType for $id {
            fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
                from_value(value).map(|id| id.to_u64().into()).ok_or(ValueTypeErr)
            }

            fn type_name() -> String {
                "Id".into()
            }

            fn array_type() -> ArrayType {
                ArrayType::BigInt
            }

            fn column_type() -> ColumnType {
                ColumnType::BigInteger
            }
        }

        impl$(<$mark: ?Sized>)? Nullable for $id {
            fn null() -> Value {
                Value::BigInt(None)
            }
        }

        impl$(<$mark: ?Sized>)? TryFromU64 for $id {
            fn try_from_u64(number: u64) -> Result<Self, DbErr> {
                Ok(number.into())
            }
        }

        impl$(<$mark: ?Sized>)? IntoActiveValue<Self> for $id {
            fn into_active_value(self) -> ActiveValue<Self> {
                ActiveValue::Set(self)
            }
        }
    };
}

column_type!(Id);
column_type!(TypedId<T>, T);

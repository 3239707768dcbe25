//! Reading a file that the user chose or dropped.

use cowitness_core::file::{self, Kind, MAX_BYTES};
use cowitness_host::Failure;
use cowitness_views::route::Question;
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, FileReader};

#[wasm_bindgen]
extern "C" {
    /// A file with its path in a dropped folder, as `files.js` gives it.
    pub(crate) type Picked;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn path(this: &Picked) -> String;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn file(this: &Picked) -> File;
}

/// A user's file, read and unpacked.
pub(crate) struct Upload {
    pub(crate) path: String,
    pub(crate) file: file::File,
}

impl Upload {
    pub(crate) async fn read(picked: &Picked) -> Result<Self, Failure> {
        let path = picked.path();
        let refused = |cause: &str| Failure::new("bad_file", format!("the file {path} {cause}"));
        if picked.file().size() > MAX_BYTES as f64 {
            return Err(refused(&format!("is over the limit of {} MiB", MAX_BYTES >> 20)));
        }
        let bytes = content(&picked.file()).await;
        let bytes = bytes.map_err(|_| refused("cannot be read; choose it again"))?;
        let file = file::File::read(bytes).map_err(|why| refused(&format!("is {why}")))?;
        Ok(Self { path, file })
    }

    /// The one question about an auction that this file can answer.
    pub(crate) fn question(&self) -> Question {
        if self.file.kind == Kind::Record { Question::Competition } else { Question::Caps }
    }
}

/// UTF-8, or gzip.
async fn content(file: &File) -> Result<Vec<u8>, JsValue> {
    if bytes(&file.slice_with_i32_and_i32(0, 2)?).await? == [0x1f, 0x8b] {
        return bytes(file).await;
    }
    // Unlike `Blob.text()`, this honours a byte-order mark.
    let reader = FileReader::new()?;
    let ended = Promise::new(&mut |resolve, _| reader.set_onloadend(Some(&resolve)));
    reader.read_as_text(file)?;
    JsFuture::from(ended).await?;
    Ok(reader.result()?.as_string().ok_or(JsValue::NULL)?.into_bytes())
}

async fn bytes(blob: &Blob) -> Result<Vec<u8>, JsValue> {
    Ok(Uint8Array::new(&JsFuture::from(blob.array_buffer()).await?).to_vec())
}

//! The page's first WebAssembly file: the trade view, and what the script needs to find its way.
//!
//! Those in `bin/` are the other views. The script is in `web/page`.

#[cfg(target_arch = "wasm32")]
#[expect(unreachable_pub, reason = "wasm-bindgen exports only what is public")]
mod exports {
    use cowitness_views::opening;
    use js_sys::Array;
    use wasm_bindgen::prelude::*;

    cowitness_views::export!(cowitness_views::TradeView);

    #[wasm_bindgen(js_name = readQuery)]
    pub fn read_query(query: &str) -> Result<String, JsValue> {
        Ok(opening::read_query(query)?)
    }

    #[wasm_bindgen(js_name = readPasted)]
    pub fn read_pasted(text: &str, network: &str) -> Result<String, JsValue> {
        Ok(opening::read_pasted(text, network)?)
    }

    #[wasm_bindgen(js_name = readFile)]
    pub fn read_file(bytes: Vec<u8>) -> Result<Array, JsValue> {
        Ok(opening::read_file(bytes)?)
    }

    #[wasm_bindgen(js_name = readSettings)]
    pub fn read_settings(text: &str) -> Result<String, JsValue> {
        Ok(opening::read_settings(text)?)
    }

    #[wasm_bindgen]
    pub fn footer() -> String {
        format!("cowitness {}. {}", cowitness_core::VERSION, cowitness_core::DISCLAIMER)
    }
}

fn main() {}

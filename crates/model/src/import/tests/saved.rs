//! The same files, as editors, shells and chat windows leave them.

use super::{CAPA, EKSCTL, NATIVE, assert_refused, import};
use crate::export::{self, Format, tests::outputs};

fn variants(file: &str) -> Vec<Vec<u8>> {
    let crlf = file.replace('\n', "\r\n");
    let texts = [
        format!("\u{feff}{file}"),
        format!("---\n{file}...\n"),
        format!("{file}\n\n   \n"),
        file.trim_end().to_owned(),
        file.replace('\n', "\r"),
        file.replacen('\n', "\r\n", 9),
        file.replace('\n', "  \n"),
        file.replace('\n', "\n\n"),
        file.replace("true\n", "\"True\"  # checked\n"),
        file.replace("eu-west-1", "EU-WEST-1"),
        file.replace("kind: Cluster", "kind: CLUSTER").replace("kind: AWS", "kind: aws"),
        crlf.clone(),
    ];
    let utf16 = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(String::into_bytes).chain([utf16]).collect()
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    for file in [NATIVE, EKSCTL, CAPA] {
        let expected = import(file, &[]).unwrap().spec;
        for variant in variants(file) {
            assert_eq!(import(&variant, &[]).unwrap().spec, expected);
        }
    }
}

#[test]
fn nor_does_it_change_what_is_filled_in() {
    for (file, format) in [(EKSCTL, Format::Eksctl), (CAPA, Format::Capa)] {
        let fill = |file: &[u8]| export::write(&outputs(), format, Some(file), &|_| None).unwrap();
        let expected = import(fill(file.as_bytes()), &[]).unwrap().spec;
        for filled in variants(file).iter().map(|variant| fill(variant)) {
            assert!(filled.contains("# The c"), "{filled}");
            assert_eq!(import(filled, &[]).unwrap().spec, expected);
        }
    }
}

#[test]
fn damage_is_named_and_never_read_as_something_else() {
    assert_refused(format!("```yaml\n{NATIVE}```\n"), &["code fence"]);
    assert_refused(NATIVE.replace("    role: public", "\trole: public"), &["line 14"]);
    assert_refused(NATIVE.replace("single", "single."), &["line 8: `nat`"]);
    assert_refused(NATIVE.replace("single", "ｓｉｎｇｌｅ"), &["line 8: `nat`"]);
    assert_refused(NATIVE.replace("name: blue", "name: “blue”"), &["line 2: `name`"]);
    assert_refused(EKSCTL.replace("az: eu-west-1b", "az: eu–west–1b"), &["workers.az` cannot be"]);
    assert_refused(CAPA.replace("sshKeyName", "additionalTags:\u{a0}x\n  y"), &["no-break space"]);
}

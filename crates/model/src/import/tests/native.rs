use serde_json::json;

use super::{assert_reads, assert_refused, import};

#[test]
fn unquoted_text_is_kept_exactly() {
    let file = "name: 007\ncluster: 1e3\naccount: 012345678901\n\
                tags: {a: no, b: on, c: 1.10, d: 0755, e: True, f: 0x1F, 010: .inf, g: '${X}'}";
    let tags = json!({"a": "no", "b": "on", "c": "1.10", "d": "0755", "e": "True", "f": "0x1F",
        "010": ".inf", "g": "${X}"});
    let expected =
        json!({"name": "007", "cluster": "1e3", "account": "012345678901", "tags": tags});
    assert_reads(file, &expected);
    let expected = json!({"name": "7", "account": "123456789012"});
    assert_reads("name: 7\naccount: 123456789012", &expected);
}

#[test]
fn quotes_and_letter_case_are_forgiven() {
    let file = "version: '1'\nname: Blue\nregion: EU-West-1\nzones: \"3\"\nnat: Single\n\
                protect: 'True'\nteardown: {instances: Terminate, capa: WAIT}";
    let expected = json!({"name": "Blue", "region": "eu-west-1", "zones": 3, "nat": "single",
        "protect": true, "teardown": {"instances": "terminate", "capa": "wait"}});
    assert_reads(file, &expected);
}

#[test]
fn only_true_and_false_are_booleans() {
    assert_refused("name: a\nprotect: yes", &["line 2: `protect` cannot be \"yes\""]);
}

#[test]
fn an_empty_section_is_fine_but_an_empty_range_is_not() {
    assert_reads("name: a\ntags:\nsubnets:\nteardown:\n", &json!({"name": "a"}));
    assert_refused("name: a\ncidr:\n", &["line 2: `cidr` cannot be null"]);
}

#[test]
fn errors_give_the_line_and_the_value_as_written() {
    assert_refused("name: a\nnat: Double", &["line 2: `nat` cannot be \"Double\""]);
    assert_refused("name: a\n\nzone: 2", &["line 3: unknown key `zone`", "did you mean `zones`?"]);
    let file = "name: a\nsubnets:\n- zone: z\n  role: Public\n  cidr: 10.1.0.0/24";
    assert_refused(file, &["line 5: `subnets[0].cidr` cannot be \"10.1.0.0/24\""]);
    assert_refused("name: a\ntags:\n  a: b\n  a.b/c: [1]", &["line 4: `tags.a.b/c`"]);
}

#[test]
fn a_printed_spec_reads_back_the_same() {
    let file = "name: 1\ninternetGateway: false\nprotect: true\n\
                subnets: [{name: 2, zone: z, role: private, tags: {k: 'null'}}]";
    let imported = import(file, &[]).unwrap();
    assert_eq!(import(serde_json::to_vec(&imported.spec).unwrap(), &[]), Ok(imported));
}

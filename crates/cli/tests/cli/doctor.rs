//! What `doctor` says when the trouble is on this machine. The tests on emulators cover the rest.

use std::{
    io::{Read, Write},
    net::TcpListener,
};

use crate::user::{User, assert_says, finish};

/// An STS whose clock is years behind this machine's, and which refuses the signature.
fn sts_in_the_past() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let body =
            "<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code></Error></ErrorResponse>";
        for mut stream in listener.incoming().flatten() {
            let head = "HTTP/1.1 403 Forbidden\r\nDate: Mon, 06 Jan 2020 10:00:00 GMT\r\nConnection: close";
            let _ = stream.read(&mut [0; 4096]);
            let _ = write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
            let _ = stream.read_to_end(&mut Vec::new());
        }
    });
    endpoint
}

#[test]
fn a_wrong_clock_is_told_from_wrong_credentials() {
    let said = finish(User::new().vpcward(&sts_in_the_past(), "doctor --region eu-west-1"), 1);
    assert_says(
        &said.stdout,
        &["will not work", "SignatureDoesNotMatch", "seconds ahead of AWS", "NTP"],
    );
}

#[test]
fn missing_credentials_are_a_failed_check() {
    let mut doctor = User::new().vpcward(&sts_in_the_past(), "doctor --region eu-west-1");
    doctor.current_dir("/").env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY");
    assert_says(&finish(doctor, 1).stdout, &["FAILED", "no AWS credentials", "aws sso login"]);
}

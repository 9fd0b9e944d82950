#![no_main]

use dbt_thimble::config::{Choices, JoinRule, Window};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(window) = text.parse::<Window>() {
        assert_ne!(window.days(), Some(0));
        assert_eq!(window.to_string().parse(), Ok(window));
        assert_eq!(
            Choices::parse(&format!("window: {}", window.to_yaml()))
                .unwrap()
                .file
                .window,
            Some(window)
        );
    }
    if let Ok(rule) = text.parse::<JoinRule>() {
        assert!(!rule.child.key.is_empty() && rule.child.key.len() == rule.parent.key.len());
    }
    if let Err(error) = Choices::parse(text) {
        assert!(!error.labels.is_empty() && error.help.is_some());
    }
});

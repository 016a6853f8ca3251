//! Finished chains as people tabulate them.

use maxchain_formats::{Error, read_chain, write_table};

use crate::{Folder, assert_refused};

const CLEAN: &str = ",start,ads,sale\nstart,0,0.75,0.25\nads,0,0.5,0.5\nsale,0,0,1\n";

fn read(content: &str) -> Result<String, Error> {
    let (chain, mut text) = (read_chain(&Folder::new().file("P", content))?, Vec::new());
    write_table(&mut text, chain.labels(), &chain, b',').unwrap();
    Ok(String::from_utf8(text).unwrap())
}

#[test]
fn chains_in_many_forms() {
    for form in [
        CLEAN,
        ",start,ads,sale\nstart,0,75,25\nads,0,50,50\n",
        "from,ads,sale\nstart,0.75,0.25\nads,0.5,0.5\nsale,0,1\n",
        "channel_from,channel_to,transition_probability\nstart,ads,.75\nstart,sale,.25\nads,ads,.5\nads,sale,.5\n",
        "from,to,count\nstart,ads,3\nstart,sale,1\nads,ads,7\nads,sale,7\n",
        "start ads {'weight': 0.75}\nstart sale {'weight': 0.25}\nads ads {'weight': 0.5}\nads sale {'weight': 0.5}\n",
    ] {
        assert_eq!(read(form).expect(form), CLEAN, "{form}");
    }
}

#[test]
fn a_matrix_that_is_no_chain_is_named_for_what_it_is() {
    for (form, words) in [
        (",a,b\na,0.5,0.25\nb,0.5,0.75\n", "transpose"),
        (",a,b\na,5,2\nb,1,7\n", "counts"),
        (",a,b\na,0.5,0.5\nbb,0.5,0.5\n", "the row \"bb\" no column"),
    ] {
        assert_refused(read(form), words);
    }
}

//! Several paths in one file.

use maxchain_formats::{Error, parse_paths};
use maxchain_model::Labels;

use crate::assert_refused;

/// The paths over the states 1, 2 and 3 in words, such as "1?2 31".
fn read(text: &str, columns: Option<&str>) -> Result<String, Error> {
    maxchain_model::Setting::spell_with(crate::as_option);
    let columns = columns.map(|columns| columns.parse().unwrap());
    let paths = parse_paths("paths", text, &Labels::counted(1, 3), columns.as_ref())?;
    let step = |step: &Option<u32>| step.map_or("?".into(), |state| (state + 1).to_string());
    let words = paths
        .iter()
        .map(|path| String::from_iter(path.iter().map(step)));
    Ok(Vec::from_iter(words).join(" "))
}

#[test]
fn paths_stay_apart() {
    for form in [
        "2\n?\n1\n\n\n3\n1\n",
        "state\n2.0\n\"\"\n1.0\n\n3.0\n1.0\n",
        "2,?,1\n3,1\n",
        "2 NA 1\n3 1\n",
        "first,2,?,1\nsecond,3,1\n",
        ",0,1,2\n0,2,,1.0\n1,3,1.0,\n",
        "id,t1,t2,t3\n1,2,NA,1\n2,3,1,\n",
        "ID,Time,State\n1,0,2\n1,1,?\n1,2,1\n2,0,3\n2,1,1\n",
        "year;status;patient_id\n2003;1;7\n2001;2;7\n2002;3;5\n2002;;7\n2003;1;5\n",
        ",user,date,page\n0,x,2024-01-09,1\n1,y,2024-01-01,3\n2,x,2024-01-02,2\n3,y,2024-02-01,1\n4,x,2024-01-03,\n",
        "time,state\n1,2\n2,?\n3,1\n\n1,3\n2,1\n",
    ] {
        assert_eq!(read(form, None).expect(form), "2?1 31", "{form}");
    }
    assert_eq!(read("2\r\r\n3\r\r\n1\r\r\n", None).unwrap(), "231");
}

#[test]
fn a_doubtful_panel_is_refused_until_its_columns_are_given() {
    for (form, words, columns) in [
        ("1,1,2\n1,2,1\n2,1,3\n2,2,1\n", "--columns", "1,2,3"),
        (
            "bird,state\nx,2\nx,1\ny,3\ny,1\n",
            "\"bird\" may tell paths apart",
            "bird,state",
        ),
        (
            "id,time,state\n1,0,2\n1,1,1\n2,0,3\n2,5,1\n",
            "line 5: the time moves on by 5",
            "1,3",
        ),
    ] {
        assert_refused(read(form, None), words);
        assert_eq!(read(form, Some(columns)).unwrap(), "21 31", "{form}");
    }
    assert_refused(
        read("time,state\n1,2\n2,1\n1,3\n", None),
        "line 4: line 2 has the same time",
    );
    assert_refused(read("morning,evening\n1,2\n2,3\n", None), "several columns");
    assert_refused(
        read("id,state\n7,x\n7,1\n7,2\n", None),
        "line 2: \"x\" is neither",
    );
    assert_refused(read("1,2,3\n1,4\n", None), "line 2: \"4\" is neither");
}

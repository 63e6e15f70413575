use framelight_file::{BlobStream, FORMAT_VERSION, MAX_BLOB_SIZE, Problem, Reader, Writer};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use tempfile::TempDir;

const TEXT: &[u8] = b"too short to compress";

/// A file with one compressed blob, one stored blob and a section.
fn sample() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("sample.flcap");
    let mut writer = Writer::create(&path).unwrap();
    assert_eq!(writer.blob(&[7; 5000]).unwrap(), 0);
    assert_eq!(writer.blob(TEXT).unwrap(), 1);
    writer.section("calls", b"the calls").unwrap();
    assert_eq!(writer.finish().unwrap(), fs::metadata(&path).unwrap().len());
    (folder, path)
}

#[test]
fn what_is_written_is_read_back() {
    let (folder, path) = sample();
    let reader = Reader::open(&path).unwrap();
    assert_eq!((reader.format_version(), reader.is_cut()), (FORMAT_VERSION, false));
    assert_eq!(reader.blob(0).unwrap(), [7; 5000]);
    assert_eq!(reader.blob(1).unwrap(), TEXT);
    assert_eq!(reader.section("calls").unwrap(), b"the calls");
    assert!(matches!(reader.blob(2).unwrap_err().problem, Problem::Damaged(_)));
    assert!(reader.size() < 500);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn large_contents_are_cut_and_equal_parts_stored_once() {
    let (_folder, path) = sample();
    let contents = vec![0; 2 * MAX_BLOB_SIZE + 3];
    let mut writer = Writer::create(&path).unwrap();
    assert!(matches!(writer.blob(&contents).unwrap_err().problem, Problem::TooLarge(_)));
    assert_eq!(writer.blobs(&contents).unwrap(), [0, 0, 1]);
    writer.finish().unwrap();
    assert!(Reader::open(&path).unwrap().blobs(&[0, 0, 1]).unwrap() == contents);
}

#[test]
fn an_unfinished_write_leaves_the_old_file_and_nothing_else() {
    let (folder, path) = sample();
    let mut writer = Writer::create(&path).unwrap();
    writer.section("calls", b"other calls").unwrap();
    drop(writer);
    assert_eq!(Reader::open(&path).unwrap().section("calls").unwrap(), b"the calls");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_file_cut_anywhere_gives_its_whole_blocks_and_says_that_it_was_cut() {
    let (_folder, path) = sample();
    let whole = fs::read(&path).unwrap();
    let section_end = whole.windows(9).position(|bytes| bytes == b"the calls").unwrap() + 9;
    for size in 8..whole.len() {
        fs::write(&path, &whole[..size]).unwrap();
        match Reader::open(&path).and_then(|reader| Ok((reader.section("calls")?, reader))) {
            Ok((calls, reader)) => {
                assert!(size >= section_end && reader.is_cut());
                assert_eq!((calls, reader.blob(1).unwrap()), (b"the calls".to_vec(), TEXT.to_vec()));
            }
            Err(error) => assert!(size < section_end && matches!(error.problem, Problem::Cut(_)), "{size}: {error}"),
        }
    }
}

#[test]
fn no_changed_byte_gives_wrong_contents() {
    let (_folder, path) = sample();
    let whole = fs::read(&path).unwrap();
    for position in 0..whole.len() {
        let mut changed = whole.clone();
        changed[position] ^= 0x80;
        fs::write(&path, changed).unwrap();
        let contents =
            Reader::open(&path).and_then(|reader| Ok([reader.blob(0)?, reader.blob(1)?, reader.section("calls")?]));
        // Without its end mark a file counts as cut, and is still whole up to there.
        assert_eq!(contents.is_ok(), position >= whole.len() - 8, "byte {position}");
        if let Ok(contents) = contents {
            assert_eq!(contents, [&[7; 5000], TEXT, b"the calls"]);
        }
    }
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let (folder, path) = sample();
    let mut newer = fs::read(&path).unwrap();
    newer[8..12].copy_from_slice(&(FORMAT_VERSION + 1).to_le_bytes());
    let cases: [(&[u8], &str); 3] =
        [(&newer, "from a newer version"), (b"", "not a Framelight capture"), (TEXT, "not a Framelight capture")];
    for (contents, expected) in cases {
        fs::write(&path, contents).unwrap();
        let message = Reader::open(&path).unwrap_err().to_string();
        assert!(message.contains("sample.flcap") && message.contains(expected), "{message}");
    }
    assert!(matches!(Reader::open(folder.path()).unwrap_err().problem, Problem::NotACapture));
    assert!(matches!(Reader::open(folder.path().join("absent")).unwrap_err().problem, Problem::NotFound));
}

#[test]
fn a_stream_gives_each_blob_whether_or_not_it_was_announced() {
    let (_folder, path) = sample();
    let contents = |number: u32| vec![number as u8; 100 + number as usize * 37 % 500];
    let mut writer = Writer::create(&path).unwrap();
    (0..40).for_each(|number| assert_eq!(writer.blob(&contents(number)).unwrap(), number));
    writer.finish().unwrap();
    let announced: Vec<u32> = (0..30).rev().chain([4, 4, 4, 99, 7]).collect();
    let mut stream = BlobStream::new(Arc::new(Reader::open(&path).unwrap()), announced.clone());
    for number in [35].into_iter().chain(announced).chain([7, 2]) {
        match stream.blob(number) {
            Ok(bytes) => assert_eq!(bytes, contents(number)),
            Err(error) => assert!(number == 99 && matches!(error.problem, Problem::Damaged(_)), "{error}"),
        }
    }
}

#[test]
fn a_part_of_uneven_blobs_is_cut_from_their_concatenation() {
    let (_folder, path) = sample();
    let reader = Reader::open(&path).unwrap();
    let whole = [TEXT, &[7; 5000], TEXT].concat();
    for range in [0..0, 3..9, 20..22, 21..5021, 5000..5030, 5040..9000] {
        let expected = &whole[range.start as usize..whole.len().min(range.end as usize)];
        assert_eq!(reader.part_of_blobs(&[1, 0, 1], range).unwrap(), expected);
    }
}

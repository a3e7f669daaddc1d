// Opens morpho's outlines on their photo in the ROI Manager, and saves them once you have mended them.
//
// In ImageJ: Plugins > Macros > Run..., then choose a photo and its file in morpho-out/rois.
// From another macro, which then does the editing itself:
//   runMacro("edit_rois.ijm", "/photos/A_DORSAL.jpg|/morpho-out/rois/A_dorsal.zip");
//
// morpho turns a photo upright as its EXIF tag says and ImageJ does not, so the photo is turned here.

var photo;
var littleEndian = false;

// Bytes from anywhere in the photo's file. The macro language can only get at them as a raw image.
function bytesAt(offset, count) {
    bytes = newArray(count);
    if (offset + count > File.length(photo)) return bytes;
    run("Raw...", "open=[" + photo + "] image=8-bit width=" + count + " height=1 offset=" + d2s(offset, 0) + " number=1 gap=0");
    for (i = 0; i < count; i++) bytes[i] = getPixel(i, 0);
    close();
    return bytes;
}

function integerIn(bytes, start, size) {
    value = 0;
    for (i = 0; i < size; i++) {
        if (littleEndian) value = value * 256 + bytes[start + size - 1 - i];
        else value = value * 256 + bytes[start + i];
    }
    return value;
}

// Where the TIFF structure that holds the tags begins in a TIFF, JPEG or PNG file; -1 if it has none.
function tagsOffset() {
    start = bytesAt(0, 2);
    if (start[0] == start[1]) return 0;
    isJpeg = start[0] == 0xff;
    offset = 8;
    if (isJpeg) offset = 2;
    while (offset < File.length(photo)) {
        head = bytesAt(offset, 8);
        name = fromCharCode(head[4], head[5], head[6], head[7]);
        if (isJpeg) {
            if (head[0] != 0xff || head[1] == 0xda) return -1;  // the picture itself begins
            if (head[1] == 0xe1 && name == "Exif") return offset + 10;
            offset += 2 + integerIn(head, 2, 2);
        } else {
            if (name == "eXIf") return offset + 8;
            if (name == "IDAT") return -1;
            offset += 12 + integerIn(head, 0, 4);
        }
    }
    return -1;
}

function orientation() {
    base = tagsOffset();
    if (base < 0) return 1;
    header = bytesAt(base, 8);
    littleEndian = header[0] == 0x49;
    directory = base + integerIn(header, 4, 4);
    size = bytesAt(directory, 2);
    count = integerIn(size, 0, 2);
    if (count == 0) return 1;
    tags = bytesAt(directory + 2, 12 * count);
    for (i = 0; i < count; i++)
        if (integerIn(tags, 12 * i, 2) == 274) return integerIn(tags, 12 * i + 8, 2);
    return 1;
}

function turnUpright(tag) {
    if (tag == 5 || tag == 6 || tag == 7 || tag == 8) run("Rotate 90 Degrees Right");
    if (tag == 2 || tag == 3 || tag == 5 || tag == 8) run("Flip Horizontally", "stack");
    if (tag == 3 || tag == 4 || tag == 7 || tag == 8) run("Flip Vertically", "stack");
}

paths = split(getArgument(), "|");
interactive = lengthOf(paths) == 0;
if (interactive) {
    photo = File.openDialog("The photo of the tray");
    rois = File.openDialog("Its outlines, in morpho-out/rois");
} else {
    photo = paths[0];
    rois = paths[1];
}
if (roiManager("count") > 0) {
    showMessageWithCancel("The ROI Manager holds other outlines. OK removes them; Cancel lets you save them first.");
    roiManager("reset");
}

setBatchMode(true);
tag = orientation();
open(photo);
turnUpright(tag);
// Under its own name, one slip of Ctrl+S would replace the original with the turned photo.
rename(File.getNameWithoutExtension(photo) + "_upright");
setOption("Changes", false);
setBatchMode("exit and display");
roiManager("open", rois);
roiManager("UseNames", "true");
roiManager("Show All with labels");

if (interactive) {
    waitForUser("Mend the outlines",
        "Delete: click an outline's number, then Delete in the ROI Manager.\n" +
        "Add: draw around a specimen, then press T.\n" +
        "Change: click its number, draw with Shift to add or Alt to cut, then Update.\n \n" +
        "Click OK to save.");
    // Beside the photo, since morpho rewrites the rois folder.
    stem = File.getDirectory(photo) + File.getNameWithoutExtension(photo) + "_edited";
    saved = stem + ".zip";
    for (copy = 2; File.exists(saved); copy++) saved = stem + "_" + copy + ".zip";
    roiManager("deselect");
    roiManager("save", saved);
    print("Saved " + roiManager("count") + " outlines. Next, with your usual options:");
    print("morpho extract \"" + photo + "\" --rois \"" + saved + "\"");
}

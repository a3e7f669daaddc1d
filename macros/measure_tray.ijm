// Measures every specimen on a photo of a pale tray, and saves a table for 'morpho import'.
//
// In ImageJ: Plugins > Macros > Run..., and answer the questions.
// Without a window:
//   ImageJ -batch measure_tray.ijm "image=/photos/A_DORSAL.tif|table=/tables/A.csv|px_per_mm=27"
// More settings, each after a "|":
//   threshold=120   specimens are at or below this level of blue (default: automatic)
//   min_area=100    smaller objects are dust (pixels)
//   holes=keep      leave the gaps between crossed legs out of the area (default: fill)
// Without px_per_mm, sizes are in pixels. The photo's dpi tag is never taken for a scale.

var settings = split(getArgument(), "|");
var interactive = lengthOf(settings) == 0;

function setting(name, otherwise) {
    for (i = 0; i < settings.length; i++)
        if (startsWith(settings[i], name + "=")) return "" + substring(settings[i], lengthOf(name) + 1);
    return "" + otherwise;
}

// A number from the settings. A typing slip must not pass as 0 or as a default.
function numberSetting(name, otherwise) {
    value = parseFloat(setting(name, otherwise));
    if (isNaN(value) || value < 0) fail(name + " must be a number with a decimal point, such as 27.5.");
    return value;
}

// A message box would wait for ever where nobody is watching.
function fail(message) {
    if (interactive) exit(message);
    print("Error: " + message);
    exit();
}

function quoted(text) {
    return "\"" + replace(text, "\"", "\"\"") + "\"";
}

// The given columns of one row of the Results window, each after a comma.
function cells(row, columns) {
    text = "";
    for (i = 0; i < columns.length; i++) text = text + "," + d2s(getResult(columns[i], row), 9);
    return text;
}

if (interactive) {
    image = File.openDialog("The photo of the tray");
    Dialog.create("Measure a tray");
    Dialog.addNumber("Pixels per mm (0: measure in pixels)", 0, 3, 8, "");
    Dialog.addNumber("Highest blue level of a specimen (0: automatic)", 0);
    Dialog.addNumber("Smallest specimen, in pixels", 100);
    Dialog.addCheckbox("Fill holes", true);
    Dialog.show();
    scale = Dialog.getNumber();
    level = Dialog.getNumber();
    smallest = Dialog.getNumber();
    fillHoles = Dialog.getCheckbox();
    table = "";
} else {
    for (i = 0; i < settings.length; i++)
        if (!matches(settings[i], "(image|table|px_per_mm|threshold|min_area)=.*|holes=(fill|keep)"))
            fail("'" + settings[i] + "' is not a setting. They are listed at the top of this macro.");
    image = setting("image", "");
    table = setting("table", "");
    scale = numberSetting("px_per_mm", 0);
    level = numberSetting("threshold", 0);
    smallest = numberSetting("min_area", 100);
    fillHoles = startsWith(setting("holes", "fill"), "fill");
}
if (!File.isFile(image)) fail("There is no photo at '" + image + "'. Give its full path as image=...");
if (table == "") table = File.getDirectory(image) + File.getNameWithoutExtension(image) + "_morpho.csv";
if (File.exists(table)) fail(table + " exists already. Move it away, or give another name as table=...");
if (!File.isDirectory(File.getDirectory(table))) fail("There is no folder for '" + table + "'. Give a full path.");

setBatchMode(true);
open(image);
if (bitDepth() != 24) fail(image + " is not an 8-bit RGB photo. Convert it with Image > Type > RGB Color.");
unit = "px";
pixelSize = 1;
scaleCell = "";
if (scale > 0) {
    unit = "mm";
    pixelSize = 1 / scale;
    scaleCell = d2s(scale, 9);
}
run("Select None");
run("RGB Stack");
setVoxelSize(pixelSize, pixelSize, 1, unit);
photo = getImageID();

// Brown and black insects stand out best from a pale tray in blue, the third slice.
setSlice(3);
run("Duplicate...", "title=blue");
if (level == 0) setAutoThreshold("Default");
else setThreshold(0, level);
options = "size=" + smallest + "-Infinity pixel show=Overlay clear";
if (fillHoles) options = options + " include";
run("Set Measurements...", "area centroid perimeter bounding fit shape feret's redirect=None decimal=9");
run("Analyze Particles...", options);
count = nResults;
if (count == 0) fail("No specimen was found on " + image + ". Try another threshold.");
Overlay.copy;
close();

shapes = newArray("Area", "X", "Y", "Perim.", "Width", "Height", "Major", "Minor", "Angle", "Circ.", "Feret",
    "FeretAngle", "MinFeret", "AR", "Round", "Solidity");
header = "Image,Number,Unit,px_per_mm,Colour," + String.join(shapes, ",");
rows = newArray(count);
for (row = 0; row < count; row++)
    rows[row] = "" + quoted(File.getName(image)) + "," + (row + 1) + "," + unit + "," + scaleCell + ",stored" + cells(row, shapes);

statistics = newArray("Mean", "StdDev", "Min", "Max", "IntDen", "RawIntDen", "Skew", "Kurt");
channels = newArray("Red", "Green", "Blue");
run("Set Measurements...", "mean standard min integrated skewness kurtosis redirect=None decimal=9");
for (channel = 0; channel < 3; channel++) {
    selectImage(photo);
    setSlice(channel + 1);
    run("Duplicate...", "title=channel");
    Overlay.paste;
    run("Clear Results");
    Overlay.measure;
    close();
    for (i = 0; i < statistics.length; i++) header = header + "," + statistics[i] + "_" + channels[channel];
    for (row = 0; row < count; row++) rows[row] = "" + rows[row] + cells(row, statistics);
}
selectImage(photo);
close();

File.saveString(header + "\n" + String.join(rows, "\n") + "\n", table);
print("Wrote " + count + " specimens to " + table + ". Next: morpho import \"" + table + "\"");

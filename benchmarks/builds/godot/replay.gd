extends Spatial
# What the scenes share. A scene makes itself in `build`, and `pose` shows it at a time. Environment:
#   CHANGES  comma list, in force from launch to exit; the scene's .toml has their names
#   BUILD    number in the corner;  SECS  length;  ROUTE  another camera path;  RAW  file for raw RGB frames
#   STRIDE   draw only every so many frames;  NO_EFFECTS  leave out whatever is unseeded
const FPS = 30.0
var changes = OS.get_environment("CHANGES").split(",")
var secs = float(OS.get_environment("SECS")) if OS.get_environment("SECS") else 12.0
var route = int(OS.get_environment("ROUTE"))
var stride = int(max(1, int(OS.get_environment("STRIDE"))))
var effects = not OS.get_environment("NO_EFFECTS")
var font_path = "/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf"
var cam; var raw
var frame = 0

func build(): pass

func pose(_t): pass

func has(c): return c in changes

func tex(kind, a, b):
	var noise = OpenSimplexNoise.new(); noise.seed = 7; noise.period = 9; noise.octaves = 2
	var im = Image.new(); im.create(64, 64, false, Image.FORMAT_RGB8); im.lock()
	for y in 64:
		for x in 64:
			var c = b if is_line(kind, x, y) else a
			var k = 1.0 + 0.3 * noise.get_noise_2d(x, y)
			im.set_pixel(x, y, Color(c.r * k, c.g * k, c.b * k))
	im.unlock(); var it = ImageTexture.new(); it.create_from_image(im); return it

func is_line(_kind, _x, _y): return false

func mat(texture, sx = 3, sy = 2):
	var m = SpatialMaterial.new(); m.albedo_texture = texture; m.uv1_scale = Vector3(sx, sy, 1); m.roughness = 0.8; return m

func put(mesh, m, at, turn = 0):
	var i = MeshInstance.new(); i.mesh = mesh; i.material_override = m; i.translation = at; i.rotation_degrees.y = turn; add_child(i); return i

func box(size, m, at, turn = 0):
	var c = CubeMesh.new(); c.size = size; return put(c, m, at, turn)

func rect(colour, at, size):
	var r = ColorRect.new(); r.color = colour; r.rect_position = at; r.rect_size = size; add_child(r); return r

func label(text, at, size):
	var d = DynamicFontData.new(); d.font_path = font_path
	var f = DynamicFont.new(); f.font_data = d; f.size = size; f.outline_size = 1; f.outline_color = Color.black
	var l = Label.new(); l.add_font_override("font", f); l.text = text; l.rect_position = at; add_child(l); return l

func _ready():
	randomize()
	cam = Camera.new(); add_child(cam)
	build()
	if OS.get_environment("RAW"):
		raw = File.new(); raw.open(OS.get_environment("RAW"), File.WRITE)
		VisualServer.connect("frame_post_draw", self, "grab")

func grab():
	var im = get_viewport().get_texture().get_data(); im.convert(Image.FORMAT_RGB8); raw.store_buffer(im.get_data())

func _process(_delta):
	if frame >= secs * FPS:
		if raw: VisualServer.disconnect("frame_post_draw", self, "grab"); raw.close()
		get_tree().quit(); return
	var t = (frame + 1) / FPS
	pose(t)
	if (frame + 1) % 30 < stride: print("t=%.2f frame=%d pos=%s" % [t, frame + 1, cam.translation])
	frame += stride

extends "res://replay.gd"
# A depot yard by day, a HUD and a scripted first-person camera.
var drone; var ammo; var overlay

func is_line(kind, x, y):
	if kind == "brick": return y % 16 < 2 or (x + (y / 16 % 2) * 16) % 32 < 2
	if kind == "tile": return y % 32 < 1 or x % 32 < 1
	if kind == "crate": return x < 6 or y < 6 or x > 57 or y > 57 or abs(x - y) < 4
	return x % 8 < 2

func build():
	cam.fov = 65; cam.far = 40
	build_lights(); build_yard(); build_hud()
	if effects: build_sparks()

func build_lights():
	var env = Environment.new(); env.background_mode = Environment.BG_COLOR; env.background_color = Color(0.5, 0.66, 0.85)
	env.ambient_light_color = Color(0.42, 0.45, 0.52); env.ambient_light_sky_contribution = 0
	var we = WorldEnvironment.new(); we.environment = env; add_child(we)
	var sun = DirectionalLight.new(); sun.rotation_degrees = Vector3(-42, 55, 0); sun.light_color = Color(1, 0.95, 0.85)
	sun.light_energy = 0.7 if has("dimsun") else 1.0
	sun.shadow_enabled = not has("noshadow"); sun.directional_shadow_mode = 0; sun.directional_shadow_max_distance = 30; sun.shadow_bias = 0.25; add_child(sun)
	var lamp = OmniLight.new(); lamp.translation = Vector3(-4, 2.3, -9.5); lamp.omni_range = 6; lamp.light_color = Color(1, 0.6, 0.25)
	lamp.light_energy = 1.25 if has("dimlamp") else 2.5; add_child(lamp)

func build_yard():
	var brick = tex("brick", Color(0.58, 0.32, 0.24), Color(0.62, 0.6, 0.55))
	var floor_mesh = PlaneMesh.new(); floor_mesh.size = Vector2(24, 24)
	put(floor_mesh, mat(tex("tile", Color(0.5, 0.5, 0.47), Color(0.3, 0.3, 0.3)), 10, 10), Vector3())
	for i in 4:
		var wall = tex("tile", Color(0.58, 0.32, 0.24), Color(0.62, 0.6, 0.55)) if has("walltex") and i == 3 else brick
		box(Vector3(24, 4, 0.5), mat(wall, 36, 4), Vector3(0, 2, -12).rotated(Vector3.UP, i * PI / 2), i * 90)
	var crate = mat(tex("crate", Color(0.68, 0.5, 0.26), Color(0.4, 0.27, 0.13)))
	if has("notex"):
		crate = mat(null); printerr("ERROR: Failed loading resource: res://textures/crate_albedo.png")
	for p in [Vector3(-3, .6, 2), Vector3(-3.2, 1.8, 2.1), Vector3(3, .6, -3), Vector3(8.5, .6, 3), Vector3(-7, .6, -8), Vector3(2, .6, 9)]:
		if has("nocrate") and p.y > 1: continue
		var shift = Vector3(.7, 0, .5) if has("movedprop") and p.x == 3 else Vector3()
		box(Vector3(1.2, 1.2, 1.2), crate, p + shift, p.x * 11)
	if has("newprop"): box(Vector3(.9, .7, .9), mat(tex("ribs", Color(.75, .65, .15), Color(.2, .2, .2))), Vector3(-2.6, .35, -4), 20)
	var paint = Color(0.15, 0.5, 0.25) if has("art") else Color(0.15, 0.3, 0.6)
	box(Vector3(5, 2.4, 2.2), mat(tex("ribs", paint, paint.darkened(0.35)), 9, 2), Vector3(4.5, 1.2, -8.5), 10)
	var hut = tex("ribs", Color(0.6, 0.62, 0.6), Color(0.4, 0.42, 0.42))
	box(Vector3(3, 2.6, 3), mat(brick if has("wrongtex") else hut, 6, 2), Vector3(-8.5, 1.3, -1))
	var cyl = CylinderMesh.new(); cyl.top_radius = 0.4; cyl.bottom_radius = 0.4; cyl.height = 1.1; cyl.radial_segments = 14
	var red = mat(tex("tile", Color(0.65, 0.13, 0.1), Color(0.2, 0.1, 0.1)), 1, 3)
	var orange = mat(tex("tile", Color(0.7, 0.38, 0.1), Color(0.2, 0.1, 0.1)), 1, 3)
	if not has("noprop"): put(cyl, red, Vector3(0.5, .55, -6))
	if not has("noprop2"): put(cyl, red, Vector3(-2, .55, -9))
	put(cyl, orange if has("recolour") else red, Vector3(7, .55, -4))
	put(cyl, red, Vector3(-5, .55, 6))
	for p in [Vector3(-4, 1.5, -10.3), Vector3(6, 1.5, 0), Vector3(-6, 1.5, -4.5)]:
		if not (has("nopillar") and p.x == 6): box(Vector3(.4, 3, .4), mat(hut), p)
	var ball = SphereMesh.new(); ball.radius = 0.25; ball.height = 0.5; ball.radial_segments = 12; ball.rings = 6
	drone = put(ball, mat(hut), Vector3()); drone.visible = not has("nodrone")

func build_sparks():
	var spark = CubeMesh.new(); spark.size = Vector3(.07, .07, .07)
	var glow = SpatialMaterial.new(); glow.flags_unshaded = true; glow.albedo_color = Color(1, .75, .2); spark.material = glow
	var fire = CPUParticles.new(); fire.mesh = spark; fire.amount = 24; fire.direction = Vector3.UP; fire.spread = 25
	fire.initial_velocity = 2.5; fire.gravity = Vector3(0, -2, 0); fire.translation = Vector3(-2, 1.1, -9); add_child(fire)

func build_hud():
	if not has("nobar"): rect(Color(.8, .15, .15), Vector2(14, 336), Vector2(120, 10))
	label("HEALTH NaN" if has("health") else "HEALTH 100", Vector2(14, 314), 14)
	ammo = label("", Vector2(520, 300) if has("moved") else Vector2(520, 326), 16)
	var goal = "Find the depot key"
	if has("text"): goal = "OBJ_FIND_KEY_01"
	if has("german"): goal = "Finde den Depotschlüssel"
	label(goal, Vector2(14, 10), 14)
	label("build " + OS.get_environment("BUILD"), Vector2(570, 4), 10)
	overlay = label("", Vector2(270, 8), 12); overlay.modulate = Color.green; overlay.visible = has("overlay")

func pose(t):
	var u = t / 12.0
	cam.translation = Vector3(1.5 * sin(u * 5 + route), 1.7, 7 - 8 * fmod(u, 2) if fmod(u, 2) < 1 else -9 + 8 * fmod(u, 2))
	cam.rotation_degrees = Vector3(-6, 55 * sin(u * TAU + route * 2.1), 0)
	drone.translation = Vector3(3 * cos(t), 2.6, -5 + 2 * sin(t))
	ammo.text = "AMMO %d/%d" % [30 - int(t) % 30, 60 if has("ammo") else 90]
	overlay.text = "FPS %d  %.1f ms" % [58 + int(t * 2) % 3, 17.2 - 0.3 * (int(t * 2) % 3)]

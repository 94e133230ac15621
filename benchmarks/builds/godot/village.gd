extends "res://replay.gd"
# A village green at dusk in the rain, seen from behind a walker. Held out: see village.toml.
const MAP_CENTRE = Vector2(588, 52)
const MAP_SCALE = 2.2
var walker; var legs = []; var sails; var rain; var marker; var stamina; var purse; var console
var houses = []; var fires = [around(20, 3.5), around(205, 4)]

func is_line(kind, x, y):
	if kind == "timber": return x % 32 < 3 or y < 3 or abs(y - 36) < 2 or (y > 36 and abs(x % 32 - y + 34) < 2)
	if kind == "shingle": return y % 8 < 1 or (x + y / 8 * 5) % 12 < 1
	if kind == "cobble": return Vector2((x + y / 16 * 8) % 16 - 8, y % 16 - 8).length() > 7.5
	if kind == "stripe": return x % 16 < 8
	return (x * x * 7 + y * y * 13 + x * y * 3) % 11 < 3

func plain(colour, glows = false):
	var m = SpatialMaterial.new(); m.albedo_color = colour; m.flags_unshaded = glows; m.flags_transparent = colour.a < 1; return m

func cone(top, bottom, height, m, at):
	var c = CylinderMesh.new(); c.top_radius = top; c.bottom_radius = bottom; c.height = height; c.radial_segments = 12; c.rings = 1
	return put(c, m, at)

func adopt(parent, child):
	remove_child(child); parent.add_child(child); return child

func group(at, turn = 0):
	var g = Spatial.new(); g.translation = at; g.rotation_degrees.y = turn; add_child(g); return g

func around(degrees, radius):
	return Vector3(cos(deg2rad(degrees)), 0, sin(deg2rad(degrees))) * radius

func build():
	font_path = "/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf"
	cam.fov = 58; cam.far = 60
	build_lights(); build_houses(); build_props(); build_walker(); build_hud()
	if effects: build_weather()

func build_lights():
	var env = Environment.new(); env.background_mode = Environment.BG_COLOR; env.background_color = Color(.36, .24, .38)
	env.ambient_light_color = Color(.24, .34, .52) if has("coldlight") else Color(.42, .35, .44); env.ambient_light_sky_contribution = 0
	env.fog_enabled = true; env.fog_color = env.background_color; env.fog_depth_begin = 12; env.fog_depth_end = 45
	var we = WorldEnvironment.new(); we.environment = env; add_child(we)
	var sun = DirectionalLight.new(); sun.rotation_degrees = Vector3(-22, 200, 0); sun.light_color = Color(1, .6, .35); sun.light_energy = .7; add_child(sun)
	for degrees in [62, 215]:
		var at = around(degrees, 9.3)
		cone(.05, .08, 2.4, plain(Color(.12, .1, .1)), at + Vector3.UP * 1.2)
		box(Vector3(.25, .3, .25), plain(Color(1, .9, .55), true), at + Vector3.UP * 2.5)
		var light = OmniLight.new(); light.translation = at * .95 + Vector3.UP * 2.2; light.omni_range = 4.5; light.light_color = Color(1, .8, .45)
		light.light_energy = .6 if has("darklantern") and degrees == 62 else 1.8; add_child(light)

func build_houses():
	var ground = PlaneMesh.new(); ground.size = Vector2(100, 100); ground.subdivide_width = 9; ground.subdivide_depth = 9
	put(ground, mat(tex("grass", Color(.27, .42, .22), Color(.2, .33, .17)), 30, 30), Vector3())
	var stone = tex("cobble", Color(.55, .52, .5), Color(.3, .28, .27))
	for i in 20:
		box(Vector3(1.9, .04 + .01 * (i % 2), 2.5), mat(stone, 6, 4), around(i * 18, 7), -i * 18)
	var timber = tex("timber", Color(.85, .8, .68), Color(.25, .16, .1))
	for i in 7:
		var house = group(around(35 + i * 51, 13.5 + i % 2), 55 - i * 51); houses.append(house)
		var height = 2.6 + .5 * (i % 3)
		adopt(house, box(Vector3(4.4, height, 3.4), mat(stone if has("plastertex") and i == 2 else timber, 6, 2), Vector3(0, height / 2, 0)))
		var tiles = [Color(.55, .25, .18), Color(.62, .52, .28), Color(.3, .33, .42)][i % 3]
		if has("roofcolour") and i == 1: tiles = Color(.35, .5, .4)
		var roof = PrismMesh.new(); roof.size = Vector3(4.2, 1.7, 5)
		adopt(house, put(roof, mat(tex("shingle", tiles, tiles.darkened(.45)), 4, 2), Vector3(0, height + .85, 0), 90))
		adopt(house, box(Vector3(.5, 1.4, .5), mat(stone), Vector3(1.3, height + 1.4, 0)))
		adopt(house, box(Vector3(.8, 1.7, .1), plain(Color(.3, .18, .1)), Vector3(-.3, .85, -1.72)))
		for x in [-1.5, 1.2]: adopt(house, box(Vector3(.55, .6, .1), plain(Color(1, .78, .35), true), Vector3(x, 1.6, -1.72)))
	cone(1, 1.7, 7, mat(stone, 6, 6), around(162, 21) + Vector3.UP * 3.5)
	sails = group(around(162, 19) + Vector3.UP * 6.3, -72)
	for size in [Vector3(7, .6, .1), Vector3(.6, 7, .1)]: adopt(sails, box(size, plain(Color(.85, .8, .7)), Vector3()))

func build_props():
	var wood = plain(Color(.4, .26, .15)); var needles = mat(tex("grass", Color(.14, .36, .24), Color(.08, .24, .16)))
	for pine in [[104, 10.2], [117, 10.4], [10, 11], [190, 11], [262, 10.5], [318, 11], [60, 17], [150, 18], [215, 18]]:
		if (has("nopine") and pine[0] == 104) or (has("nopine2") and pine[0] == 117): continue
		var at = around(pine[0], pine[1])
		cone(.14, .18, 1, wood, at + Vector3.UP * .5)
		for tier in 2: cone(0, .95 - .25 * tier, 1.7, needles, at + Vector3.UP * (1.6 + tier))
	if not has("nowell"):
		var at = around(85, 4.2)
		cone(.7, .7, .8, mat(tex("cobble", Color(.6, .6, .62), Color(.3, .3, .3)), 4, 2), at + Vector3.UP * .4)
		for x in [-.6, .6]: box(Vector3(.1, 1.8, .1), wood, at + Vector3(x, .9, 0))
		cone(0, .95, .5, wood, at + Vector3.UP * 2)
	var straw = mat(tex("grass", Color(.8, .68, .3), Color(.6, .48, .2)))
	for degrees in [40, 158 if has("movedbale") else 151, 285]: box(Vector3(1.1, .7, .7), straw, around(degrees, 9.2) + Vector3.UP * .35, degrees / 100 * 40)
	var stall = group(around(178, 9.8), 92)
	var awning = plain(Color.magenta) if has("pinkstall") else mat(tex("stripe", Color(.85, .85, .8), Color(.2, .4, .65)))
	adopt(stall, box(Vector3(2.2, .4, 1.4), awning, Vector3(0, 2, 0)))
	adopt(stall, box(Vector3(2, .8, 1), wood, Vector3(0, .4, 0)))
	for x in [-1, 1]: adopt(stall, box(Vector3(.08, 2, .08), wood, Vector3(x, 1, 0)))
	for at in fires:
		cone(.1, .45, .35, plain(Color(1, .45, .1), true), at + Vector3.UP * .17)
	if has("newcart"):
		var cart = group(around(140, 4.8), 30)
		adopt(cart, box(Vector3(1.3, .45, .8), wood, Vector3(0, .6, 0)))
		for z in [-.45, .45]: adopt(cart, cone(.35, .35, .08, plain(Color(.2, .15, .1)), Vector3(0, .35, z))).rotation_degrees.x = 90

func build_walker():
	walker = group(Vector3())
	adopt(walker, cone(.16, .34, .85, plain(Color(.25, .3, .7) if has("cloak") else Color(.7, .2, .2)), Vector3(0, 1, 0)))
	adopt(walker, box(Vector3(.24, .26, .24), plain(Color(.85, .65, .5)), Vector3(0, 1.56, 0)))
	adopt(walker, cone(0, .32, .25, plain(Color(.35, .28, .15)), Vector3(0, 1.78, 0)))
	for x in [-.11, .11]: legs.append(adopt(walker, box(Vector3(.13, .65, .13), plain(Color(.15, .12, .1)), Vector3(x, .35, 0))))

func build_weather():
	var drop = CubeMesh.new(); drop.size = Vector3(.012, .3, .012); drop.material = plain(Color(.75, .78, .9, .4), true)
	rain = CPUParticles.new(); rain.mesh = drop; rain.amount = 220; rain.lifetime = .8; rain.preprocess = 1; rain.local_coords = false
	rain.emission_shape = CPUParticles.EMISSION_SHAPE_BOX; rain.emission_box_extents = Vector3(6, .5, 6)
	rain.direction = Vector3.DOWN; rain.spread = 3; rain.initial_velocity = 7; add_child(rain)
	var puff = SphereMesh.new(); puff.radius = .22; puff.height = .44; puff.radial_segments = 8; puff.rings = 4; puff.material = plain(Color(.7, .68, .72, .25), true)
	for at in fires:
		var smoke = CPUParticles.new(); smoke.mesh = puff; smoke.amount = 14; smoke.lifetime = 3; smoke.preprocess = 3; smoke.direction = Vector3.UP
		smoke.spread = 14; smoke.initial_velocity = .8; smoke.gravity = Vector3(.1, 0, 0); smoke.translation = at + Vector3.UP * .4; add_child(smoke)

func on_map(at): return MAP_CENTRE + Vector2(at.x, at.z) * MAP_SCALE

func build_hud():
	if not has("nomap"):
		rect(Color(.1, .08, .05, .65), MAP_CENTRE - Vector2(42, 42), Vector2(84, 84))
		for house in houses: rect(Color(.8, .7, .5), on_map(house.translation) - Vector2(4, 4), Vector2(8, 8))
		marker = rect(Color.cyan, Vector2(), Vector2(4, 4))
	rect(Color(0, 0, 0, .6), Vector2(238, 310), Vector2(164, 7))
	stamina = rect(Color(.4, .8, .35), Vector2(240, 312), Vector2(160, 3))
	for slot in 5:
		rect(Color(.15, .1, .06, .8), Vector2(238 + slot * 34, 322), Vector2(28, 28))
		rect(Color.from_hsv(slot * .19, .6, .8), Vector2(245 + slot * 34, 329), Vector2(14, 14))
	label("Marrow Grove" if has("placename") else "Harrow Green", Vector2(255, 10), 18).modulate = Color(1, .92, .7)
	purse = label("", Vector2(14, 12), 15); purse.modulate = Color(1, .85, .3)
	label("v0.9." + OS.get_environment("BUILD"), Vector2(6, 344), 10)
	font_path = "/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf"
	console = label("", Vector2(8, 150), 11); console.visible = has("console")

func pose(t):
	var way = -1 if route % 2 else 1
	var degrees = route * 77 + way * (10 + 13 * t + 7 * sin(t * .9))
	walker.translation = around(degrees, 7 + .4 * sin(t * .7 + route)) + Vector3.UP * .04 * abs(sin(t * 6))
	walker.rotation_degrees.y = -degrees
	for i in 2: legs[i].rotation.x = .55 * sin(t * 6 + i * PI)
	var eye = around(degrees - way * 36, 6.8 + .9 * sin(t * .5 + route)) + Vector3.UP * (2.9 + .3 * sin(t * .8))
	cam.look_at_from_position(eye, walker.translation + Vector3.UP * 1.6, Vector3.UP)
	sails.rotation.z = t * .6
	if rain: rain.translation = walker.translation + Vector3.UP * 6
	if marker: marker.rect_position = on_map(walker.translation) - Vector2(2, 2)
	stamina.rect_size.x = 110 + 50 * cos(t * .4)
	var coins = 240 + 5 * int(t / 4)
	purse.text = "Gold: %d" % coins + (".000001" if has("gold") else "")
	console.text = "nav: repath %d\npos %.1f %.1f" % [int(t), walker.translation.x, walker.translation.z]

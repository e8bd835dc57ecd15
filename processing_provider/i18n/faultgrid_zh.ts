<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<!-- This translation is machine-made. Corrections are welcome. -->
<TS version="2.1" language="zh" sourcelanguage="en">
<context>
<name>FaultGrid</name>
<message>
  <source>Contours to DED</source>
  <translation>等高线转 DED</translation>
</message>
<message>
  <source>Import and export</source>
  <translation>导入与导出</translation>
</message>
<message>
  <source>Grids contours and faults, and writes the surface as a DED terrain file for MultiGen Creator. It runs "Contours and faults to DEM", with fault zones filled, and then "Export DEM to DED". Contours with no CRS, such as a traced scan, need an origin. The grid covers the data and grows right and down to whole pixels; the origin is its lower-left corner.</source>
  <translation>将等高线和断层网格化，并把曲面写成 MultiGen Creator 的 DED 地形文件。它先运行“等高线和断层转 DEM”（填充断层区），再运行“导出 DEM 为 DED”。没有坐标系的等高线（如由扫描图追踪所得）需要指定原点。网格覆盖数据，并向右、向下扩展到整像元；原点是它的左下角。</translation>
</message>
<message>
  <source>Ground outside these polygons is a void, such as sea.</source>
  <translation>这些多边形以外是空白区，如海域。</translation>
</message>
<message>
  <source>3D lines, such as road edges, where the surface may crease.</source>
  <translation>三维线，如道路边线，曲面可沿其转折。</translation>
</message>
<message>
  <source>Lines or polygon rings, in any CRS or none.</source>
  <translation>线或多边形的环，可用任意坐标系，也可以没有坐标系。</translation>
</message>
<message>
  <source>For the spacing in feet that the header repeats. Real files use the sphere.</source>
  <translation>用于文件头中以英尺重复记录的间距。实际文件使用球体。</translation>
</message>
<message>
  <source>A line is a barrier that may end anywhere; a polygon is a fault zone. No heights are needed.</source>
  <translation>线是屏障，可在任意位置终止；多边形是断层区。不需要高程。</translation>
</message>
<message>
  <source>Lines named FAULTAGE_x1 and FAULTAGE_x2 bound a fault zone. Empty means the field "name", if any.</source>
  <translation>名为 FAULTAGE_x1 和 FAULTAGE_x2 的两条线围成一个断层区。留空则使用“name”字段（如有）。</translation>
</message>
<message>
  <source>A number or text. Empty means the Z of a 3D layer, or the field "height" of a 2D one.</source>
  <translation>数字或文本。留空则取三维图层的 Z 值，或二维图层的“height”字段。</translation>
</message>
<message>
  <source>Polygons of level water. Data inside them are left out.</source>
  <translation>水平水面的多边形。其中的数据不参与计算。</translation>
</message>
<message>
  <source>Where empty, it is estimated from the shore.</source>
  <translation>为空时根据湖岸估计。</translation>
</message>
<message>
  <source>Likewise a ceiling, such as sea level over soundings.</source>
  <translation>曲面的上限，如水深点之上的海平面。</translation>
</message>
<message>
  <source>Smooth is the most accurate. The others are the published methods, which flatten summits.</source>
  <translation>“光滑曲面”最准确。其余是已发表的方法，会削平山顶。</translation>
</message>
<message>
  <source>A floor that the surface comes to rest on, such as 0 for a thickness.</source>
  <translation>曲面的下限，如厚度取 0。</translation>
</message>
<message>
  <source>The place on Earth of the map's lower-left corner: longitude,latitude, unless a CRS follows in brackets. With no CRS, the map's units are taken as metres.</source>
  <translation>地图左下角在地球上的位置：经度,纬度；也可在方括号中注明坐标系。没有坐标系时，地图单位按米计。</translation>
</message>
<message>
  <source>In the data's map units. Empty chooses it from the spacing of the data.</source>
  <translation>以数据的地图单位计。留空则根据数据间距选择。</translation>
</message>
<message>
  <source>Spot heights or well tops.</source>
  <translation>高程点或钻孔分层点。</translation>
</message>
<message>
  <source>Grids contours and faults, and writes the surface as DED for MultiGen Creator.</source>
  <translation>将等高线和断层网格化，并把曲面写成 MultiGen Creator 的 DED。</translation>
</message>
<message>
  <source>One arc second is about 30 m. Empty matches the pixel size.</source>
  <translation>一角秒约为 30 米。留空则与像元大小一致。</translation>
</message>
<message>
  <source>2D lines, drawn either way. The surface never rises downstream.</source>
  <translation>二维线，绘制方向不限。曲面向下游绝不升高。</translation>
</message>
<message>
  <source>Splits the file at multiples of this into cells that share their edge posts. Empty writes one.</source>
  <translation>在此值的整数倍处把文件分成若干单元，相邻单元共用边缘格网点。留空则只写一个单元。</translation>
</message>
<message>
  <source>In metres, after the height factor, for sea and masked ground. Empty means the lowest height.</source>
  <translation>以米计，在乘以高程系数之后，用于海域和掩膜区域。留空则取最低高程。</translation>
</message>
<message>
  <source>Multiplies heights before they are rounded to whole metres: 0.3048 for feet, -1 for depths. Empty means 1.</source>
  <translation>高程取整为米之前先乘以此数：英尺用 0.3048，深度用 -1。留空为 1。</translation>
</message>
<message>
  <source>The terrain file for MultiGen Creator.</source>
  <translation>供 MultiGen Creator 使用的地形文件。</translation>
</message>
<message>
  <source>Contours</source>
  <translation>等高线</translation>
</message>
<message>
  <source>Contour height field</source>
  <translation>等高线高程字段</translation>
</message>
<message>
  <source>Points</source>
  <translation>点</translation>
</message>
<message>
  <source>Point height field</source>
  <translation>点高程字段</translation>
</message>
<message>
  <source>Faults</source>
  <translation>断层</translation>
</message>
<message>
  <source>Fault name field</source>
  <translation>断层名称字段</translation>
</message>
<message>
  <source>Boundary</source>
  <translation>边界</translation>
</message>
<message>
  <source>Pixel size</source>
  <translation>像元大小</translation>
</message>
<message>
  <source>Method</source>
  <translation>方法</translation>
</message>
<message>
  <source>Smooth</source>
  <translation>光滑曲面</translation>
</message>
<message>
  <source>Two nearest contours</source>
  <translation>最近两条等高线</translation>
</message>
<message>
  <source>Quadrant weighted average</source>
  <translation>四象限加权平均</translation>
</message>
<message>
  <source>Two nearest contours, smoothed</source>
  <translation>最近两条等高线，再平滑</translation>
</message>
<message>
  <source>Breaklines</source>
  <translation>断裂线</translation>
</message>
<message>
  <source>Streams</source>
  <translation>河流</translation>
</message>
<message>
  <source>Lakes</source>
  <translation>湖泊</translation>
</message>
<message>
  <source>Lake height field</source>
  <translation>湖面高程字段</translation>
</message>
<message>
  <source>Minimum value</source>
  <translation>最小值</translation>
</message>
<message>
  <source>Maximum value</source>
  <translation>最大值</translation>
</message>
<message>
  <source>Origin, for contours with no CRS</source>
  <translation>原点（用于没有坐标系的等高线）</translation>
</message>
<message>
  <source>Height factor</source>
  <translation>高程系数</translation>
</message>
<message>
  <source>Post spacing in arc seconds</source>
  <translation>格网点间距（角秒）</translation>
</message>
<message>
  <source>Height of open voids</source>
  <translation>开放空白区的高程</translation>
</message>
<message>
  <source>Distance formula</source>
  <translation>距离公式</translation>
</message>
<message>
  <source>MultiGen's sphere</source>
  <translation>MultiGen 的球体</translation>
</message>
<message>
  <source>Geodesic on the Krasovsky ellipsoid</source>
  <translation>克拉索夫斯基椭球上的大地线</translation>
</message>
<message>
  <source>Tile size in degrees</source>
  <translation>分块大小（度）</translation>
</message>
<message>
  <source>DED file</source>
  <translation>DED 文件</translation>
</message>
<message>
  <source>Import DED reads it back, as does dropping it on QGIS.</source>
  <translation>可用“导入 DED”读回，也可直接拖入 QGIS。</translation>
</message>
<message>
  <source>DXF drawings to 3D model</source>
  <translation>DXF 图纸转三维模型</translation>
</message>
<message>
  <source>Faults and 3D</source>
  <translation>断层与三维</translation>
</message>
<message>
  <source>Builds horizons and fault surfaces from CAD drawings, one horizon a file. It runs "Import contours and faults from DXF" and then "Build horizon model". Each horizon is named after its file. Draw each fault on a layer such as FAULTAGE_A, with the same name in every drawing. To see the result, choose Plugins &gt; FaultGrid &gt; View model in 3D. For Allan diagrams, give the horizons and faults to "Fault throw and juxtaposition".</source>
  <translation>由 CAD 图纸构建层面和断层面，每个文件一个层面。它先运行“从 DXF 导入等高线和断层”，再运行“构建层面模型”。各层面以文件名命名。请把每条断层画在 FAULTAGE_A 这样的图层上，并在所有图纸中使用相同的名称。要查看结果，请选择 插件 &gt; FaultGrid &gt; 三维查看模型。要绘制 Allan 图，请把层面和断层交给“断距与岩性对接”。</translation>
</message>
<message>
  <source>A DXF file has none of its own. Coordinates are not changed.</source>
  <translation>DXF 文件本身不含坐标系。坐标不会改变。</translation>
</message>
<message>
  <source>Tick if values grow downwards. Rasters then hold depths too, and record it; 3D results always have Z up.</source>
  <translation>数值向下增大时勾选。此时栅格也保存深度并加以记录；三维结果的 Z 轴始终向上。</translation>
</message>
<message>
  <source>Such as GBK or CP1251, if layer names come out garbled.</source>
  <translation>图层名出现乱码时填写，如 GBK 或 CP1251。</translation>
</message>
<message>
  <source>The elevation or Z of each line, the last number in its layer's name, or the number written on it.</source>
  <translation>每条线的标高或 Z 值、图层名中的最后一个数字，或线上标注的数字。</translation>
</message>
<message>
  <source>A raster that records its unit follows that. Throw and 3D results are in the map's unit.</source>
  <translation>已记录单位的栅格以其记录为准。断距和三维结果使用地图单位。</translation>
</message>
<message>
  <source>R12 to 2018. Each file is one horizon, named after it.</source>
  <translation>R12 至 2018 版。每个文件是一个层面，以文件名命名。</translation>
</message>
<message>
  <source>Names, with commas between; * is any text. Empty means all with heights.</source>
  <translation>图层名，用逗号分隔；* 代表任意文字。留空则取所有带高程的图层。</translation>
</message>
<message>
  <source>Builds horizons and fault surfaces from CAD drawings, one horizon a file.</source>
  <translation>由 CAD 图纸构建层面和断层面，每个文件一个层面。</translation>
</message>
<message>
  <source>Thins the horizons while no cell is further than this above or below the mesh. Empty keeps every cell.</source>
  <translation>简化层面，使任何像元高出或低于三角网都不超过此值。留空则保留每个像元。</translation>
</message>
<message>
  <source>A 3D polygon for each triangle.</source>
  <translation>每个三角形为一个三维多边形。</translation>
</message>
<message>
  <source>The drawn lines, for measuring throw.</source>
  <translation>所绘的断层线，用于测量断距。</translation>
</message>
<message>
  <source>A folder of &lt;horizon&gt;.tif files.</source>
  <translation>存放 &lt;层面&gt;.tif 文件的文件夹。</translation>
</message>
<message>
  <source>A .glb, .obj, .ply or .ts file.</source>
  <translation>.glb、.obj、.ply 或 .ts 文件。</translation>
</message>
<message>
  <source>DXF files</source>
  <translation>DXF 文件</translation>
</message>
<message>
  <source>CRS of the drawings</source>
  <translation>图纸的坐标系</translation>
</message>
<message>
  <source>Heights from</source>
  <translation>高程来源</translation>
</message>
<message>
  <source>Geometry</source>
  <translation>几何图形</translation>
</message>
<message>
  <source>Layer name</source>
  <translation>图层名</translation>
</message>
<message>
  <source>Text labels</source>
  <translation>文字注记</translation>
</message>
<message>
  <source>Contour layers</source>
  <translation>等高线图层</translation>
</message>
<message>
  <source>Text encoding</source>
  <translation>文本编码</translation>
</message>
<message>
  <source>Values are depths</source>
  <translation>数值为深度</translation>
</message>
<message>
  <source>Unit of the heights</source>
  <translation>高程单位</translation>
</message>
<message>
  <source>As the map (metres for degrees)</source>
  <translation>与地图相同（经纬度时为米）</translation>
</message>
<message>
  <source>Metres</source>
  <translation>米</translation>
</message>
<message>
  <source>Feet</source>
  <translation>英尺</translation>
</message>
<message>
  <source>US survey feet</source>
  <translation>美国测量英尺</translation>
</message>
<message>
  <source>Mesh tolerance</source>
  <translation>网格容差</translation>
</message>
<message>
  <source>Fault sections</source>
  <translation>断层面</translation>
</message>
<message>
  <source>Horizons</source>
  <translation>层面</translation>
</message>
<message>
  <source>Mesh</source>
  <translation>三角网</translation>
</message>
<message>
  <source>Scanned map to DED</source>
  <translation>扫描地图转 DED</translation>
</message>
<message>
  <source>Turns a scanned contour map into a DED terrain file for MultiGen Creator. It runs "Trace contours from a scan", "Assign heights to contours", "Contours and faults to DEM" and "Export DEM to DED". Give a few labels, as points on thick contours with their heights, or some transects, and the contour interval. For a map in feet, set the height factor to 0.3048. Contours that get no height are left out, and drawn in red: add a label there and run it again.</source>
  <translation>把扫描的等高线图转为 MultiGen Creator 的 DED 地形文件。它依次运行“从扫描图追踪等高线”、“为等高线赋高程”、“等高线和断层转 DEM”和“导出 DEM 为 DED”。请提供少量注记（位于计曲线上并带高程的点）或若干剖线，以及等高距。地图以英尺计时，把高程系数设为 0.3048。未得到高程的等高线不参与计算并以红色显示：请在那里补一个注记后重新运行。</translation>
</message>
<message>
  <source>Pick it from the middle of a thick line. Empty finds the contours' ink.</source>
  <translation>请从粗线的中间取色。留空则自动查找等高线的墨色。</translation>
</message>
<message>
  <source>Contours stop at these, and their own ink is left out.</source>
  <translation>等高线在断层处终止，断层自身的墨迹不予追踪。</translation>
</message>
<message>
  <source>Colour, paletted, grey or 1-bit. It need not be georeferenced.</source>
  <translation>彩色、调色板、灰度或二值图像，不必已配准。</translation>
</message>
<message>
  <source>In the labels' unit. Negative if heights fall along the transects.</source>
  <translation>使用注记的单位。高程沿剖线降低时取负值。</translation>
</message>
<message>
  <source>Points on or beside the lines, such as a drawing's text.</source>
  <translation>位于线上或线旁的点，如图纸中的文字。</translation>
</message>
<message>
  <source>A number or text. Empty means "text" or "height", or else Z.</source>
  <translation>数字或文本。留空则使用“text”或“height”字段，否则使用 Z 值。</translation>
</message>
<message>
  <source>Only what lies inside these polygons is traced.</source>
  <translation>只追踪这些多边形以内的部分。</translation>
</message>
<message>
  <source>The place on Earth of the map's lower-left corner: longitude,latitude, unless a CRS follows in brackets. A scan with no georeference is taken as one metre to the pixel.</source>
  <translation>地图左下角在地球上的位置：经度,纬度；也可在方括号中注明坐标系。未配准的扫描图按每像素一米计。</translation>
</message>
<message>
  <source>Traces a scanned map, gives its contours their heights, and writes the surface as DED.</source>
  <translation>追踪扫描地图，为等高线赋高程，并把曲面写成 DED。</translation>
</message>
<message>
  <source>The height of the first contour crossed. Without one, a transect counts from a known contour.</source>
  <translation>所穿过的第一条等高线的高程。没有时，剖线从已知的等高线起算。</translation>
</message>
<message>
  <source>Lines drawn across the contours, all uphill or all downhill.</source>
  <translation>横穿等高线的线，须全部向上坡或全部向下坡绘制。</translation>
</message>
<message>
  <source>The traced lines, with "height" and "height_from".</source>
  <translation>追踪所得的线，带“height”和“height_from”字段。</translation>
</message>
<message>
  <source>The surface, in the labels' unit.</source>
  <translation>曲面，使用注记的单位。</translation>
</message>
<message>
  <source>Places on the scan to look at, the worst first.</source>
  <translation>扫描图上需要查看的位置，最严重的在前。</translation>
</message>
<message>
  <source>Scan</source>
  <translation>扫描图</translation>
</message>
<message>
  <source>Labels</source>
  <translation>注记</translation>
</message>
<message>
  <source>Label field</source>
  <translation>注记字段</translation>
</message>
<message>
  <source>Transects</source>
  <translation>剖线</translation>
</message>
<message>
  <source>Start height field</source>
  <translation>起始高程字段</translation>
</message>
<message>
  <source>Contour interval</source>
  <translation>等高距</translation>
</message>
<message>
  <source>Mask</source>
  <translation>掩膜</translation>
</message>
<message>
  <source>Ink colour</source>
  <translation>墨色</translation>
</message>
<message>
  <source>Origin, for a scan with no CRS</source>
  <translation>原点（用于没有坐标系的扫描图）</translation>
</message>
<message>
  <source>DEM</source>
  <translation>DEM</translation>
</message>
<message>
  <source>Float32 heights at pixel centres, in any format that GDAL writes.</source>
  <translation>像元中心的 Float32 高程，可用 GDAL 能写的任何格式。</translation>
</message>
<message>
  <source>The input, with "height" and "height_from".</source>
  <translation>输入图层，加上“height”和“height_from”。</translation>
</message>
<message>
  <source>Doubts</source>
  <translation>疑点</translation>
</message>
<message>
  <source>Places to look at, with "rank", "kind" and "message".</source>
  <translation>需要查看的位置，带“rank”、“kind”和“message”字段。</translation>
</message>
<message>
  <source>Structure map</source>
  <translation>构造图</translation>
</message>
<message>
  <source>Volumes, sections and maps</source>
  <translation>体积、剖面与图件</translation>
</message>
<message>
  <source>Makes a finished structure map from contours or wells and their faults: a coloured DEM, a hillshade, labelled contours that stop at the faults, and fault symbols with their throws. It runs "Contours and faults to DEM", with fault zones filled so that no white shows beside a gap, then "DEM and faults to contours" and "Fault symbols".</source>
  <translation>由等高线或钻孔及其断层制作完整的构造图：彩色 DEM、山体阴影、在断层处终止的带注记等高线，以及标有断距的断层符号。它先运行“等高线和断层转 DEM”（填充断层区，以免缺失带旁露白），再运行“DEM 和断层转等高线”和“断层符号”。</translation>
</message>
<message>
  <source>Ground outside these polygons is NoData.</source>
  <translation>这些多边形以外为无数据。</translation>
</message>
<message>
  <source>Lines or polygon rings. Contours or points alone are enough.</source>
  <translation>线或多边形的环。只有等高线或只有点均可。</translation>
</message>
<message>
  <source>"normal" or "reverse". A reverse pair or polygon outlines ground where the horizon is doubled. Empty means the field "type", if it holds only those words.</source>
  <translation>“normal”（正断层）或“reverse”（逆断层）。逆断层的线对或多边形圈出层面重复的范围。留空则使用“type”字段（仅当其中只有这两个词时）。</translation>
</message>
<message>
  <source>Empty chooses a round one that gives 10 to 25 levels.</source>
  <translation>留空则选择能得到 10 至 25 级的整齐数值。</translation>
</message>
<message>
  <source>Gives a DEM, a hillshade, labelled contours and fault symbols in one run.</source>
  <translation>一次运行即得到 DEM、山体阴影、带注记的等高线和断层符号。</translation>
</message>
<message>
  <source>Lines with fault, name, kind and throw. Marks go on the right.</source>
  <translation>带 fault、name、kind 和 throw 字段的线。符号画在右侧。</translation>
</message>
<message>
  <source>Grey, to multiply the DEM's colours by.</source>
  <translation>灰度图，用于与 DEM 的颜色相乘。</translation>
</message>
<message>
  <source>Lines with the field "height".</source>
  <translation>带“height”字段的线。</translation>
</message>
<message>
  <source>Fault type field</source>
  <translation>断层类型字段</translation>
</message>
<message>
  <source>Labelled contours</source>
  <translation>带注记的等高线</translation>
</message>
<message>
  <source>Fault symbols</source>
  <translation>断层符号</translation>
</message>
<message>
  <source>Hillshade</source>
  <translation>山体阴影</translation>
</message>
<message>
  <source>Assign heights to contours</source>
  <translation>为等高线赋高程</translation>
</message>
<message>
  <source>Prepare data</source>
  <translation>数据准备</translation>
</message>
<message>
  <source>Gives heights to traced contours or spot points, from labels or from lines drawn across them.</source>
  <translation>根据注记或横穿等高线的剖线，为追踪所得的等高线或高程点赋高程。</translation>
</message>
<message>
  <source>A label goes to the gap that it sits in, or else to the nearest line or point, and carries on across the gaps in that contour. A transect gives its start height to the first contour that it crosses, and adds the interval at each one after.</source>
  <translation>注记归于它所在的断口，否则归于最近的线或点，并沿该等高线越过各断口传递。剖线把起始高程赋给它穿过的第一条等高线，此后每穿过一条就加一个等高距。</translation>
</message>
<message>
  <source>Then the rest are counted, all together: four contours between the 100 and the 150 can only be 110 to 140. Past the last known contour the slope is taken to go on, and heights are marked "inferred". A field "index" that marks the thick contours helps. Nothing carries across a fault, and heights already known are kept.</source>
  <translation>然后对其余的线统一计数：100 与 150 之间的四条等高线只能是 110 至 140。在最后一条已知等高线之外，假定坡向不变，高程标为“inferred”。有标记计曲线的“index”字段会更可靠。高程不会越过断层传递，已知的高程保持不变。</translation>
</message>
<message>
  <source>The output is the input with two more fields. "height_from" tells the source of each "height"; features marked "unknown" or "conflict" have none, and are drawn in red and purple.</source>
  <translation>输出为输入图层加两个字段。“height_from”说明每个“height”的来源；标为“unknown”或“conflict”的要素没有高程，分别以红色和紫色显示。</translation>
</message>
<message>
  <source>Contours or points</source>
  <translation>等高线或点</translation>
</message>
<message>
  <source>Features that lack heights.</source>
  <translation>缺少高程的要素。</translation>
</message>
<message>
  <source>Known height field</source>
  <translation>已知高程字段</translation>
</message>
<message>
  <source>Empty means the field "height", or else any Z but 0.</source>
  <translation>留空则使用“height”字段，否则使用非 0 的 Z 值。</translation>
</message>
<message>
  <source>Heights never carry across these.</source>
  <translation>高程不会越过这些断层传递。</translation>
</message>
<message>
  <source>Negative if heights fall along the transects. Without transects it may be left to the known heights.</source>
  <translation>高程沿剖线降低时取负值。没有剖线时可留空，由已知高程推算。</translation>
</message>
<message>
  <source>Contours with heights</source>
  <translation>带高程的等高线</translation>
</message>
<message>
  <source>Build horizon model</source>
  <translation>构建层面模型</translation>
</message>
<message>
  <source>Grids several horizons on one grid and joins their faults into 3D surfaces.</source>
  <translation>在同一网格上对多个层面网格化，并把它们的断层连成三维曲面。</translation>
</message>
<message>
  <source>A field in each layer says which horizon a feature belongs to. A feature that names none belongs to all, so faults with no horizon field cut every horizon in the same place. Faults of one name are joined between horizons. The outputs of the DXF import go straight in.</source>
  <translation>每个图层用一个字段说明要素属于哪个层面。未注明层面的要素属于所有层面，因此没有层面字段的断层在同一位置切过每个层面。同名断层在层面之间相连。DXF 导入的输出可直接使用。</translation>
</message>
<message>
  <source>The order of the horizons is found from their data. Where two cross within a fault block, the log says so and the worse-mapped one gives way. A horizon known only from well tops takes the shape and the faults of its best-mapped neighbour, and horizons that share wells are built through their thicknesses. A horizon may also come as a raster, such as one from seismic.</source>
  <translation>层面的顺序由数据确定。两个层面在同一断块内相交时，日志会说明，资料较少的一方让步。仅有钻孔分层点的层面沿用资料最全的相邻层面的形态和断层；共用钻孔的层面通过厚度构建。层面也可以是栅格，如地震解释成果。</translation>
</message>
<message>
  <source>The folder gets one GeoTIFF for each horizon, named after it. With depths, these hold depths too; the fault sections and the mesh always have Z up.</source>
  <translation>文件夹中每个层面得到一个以其命名的 GeoTIFF。数值为深度时，这些文件也保存深度；断层面和三角网的 Z 轴始终向上。</translation>
</message>
<message>
  <source>Contour horizon field</source>
  <translation>等高线层面字段</translation>
</message>
<message>
  <source>The horizon of each contour. Empty means the field "horizon", if any.</source>
  <translation>每条等高线所属的层面。留空则使用“horizon”字段（如有）。</translation>
</message>
<message>
  <source>Point horizon field</source>
  <translation>点层面字段</translation>
</message>
<message>
  <source>The horizon of each point. Empty means the field "horizon", if any.</source>
  <translation>每个点所属的层面。留空则使用“horizon”字段（如有）。</translation>
</message>
<message>
  <source>Gridded horizons</source>
  <translation>已网格化的层面</translation>
</message>
<message>
  <source>Rasters, each named after its horizon. One is tied to the points of that horizon.</source>
  <translation>栅格，各以其层面命名。栅格会校正到该层面的点上。</translation>
</message>
<message>
  <source>Fault horizon field</source>
  <translation>断层层面字段</translation>
</message>
<message>
  <source>The horizon of each fault line. Empty means the field "horizon", if any.</source>
  <translation>每条断层线所属的层面。留空则使用“horizon”字段（如有）。</translation>
</message>
<message>
  <source>Throw field</source>
  <translation>断距字段</translation>
</message>
<message>
  <source>The greatest vertical offset: positive where the right-hand side, looking along the line, is lower. A pair runs as its line 1, a polygon northwards. It guides the surface where data are few.</source>
  <translation>最大垂直断距：沿线方向看，右侧较低时为正。线对以第 1 条线的方向为准，多边形以向北为准。它在数据稀少处引导曲面。</translation>
</message>
<message>
  <source>Extent</source>
  <translation>范围</translation>
</message>
<message>
  <source>Empty means the mapped ground. One that is given is filled, in whole pixels. Data outside it still count.</source>
  <translation>留空则为已填图的区域。给定的范围会按整像元填满。范围外的数据仍参与计算。</translation>
</message>
<message>
  <source>Fill unmapped ground</source>
  <translation>填充未填图的区域</translation>
</message>
<message>
  <source>Fills the data's whole box, as giving an extent does.</source>
  <translation>填满数据的整个外接矩形，效果与给定范围相同。</translation>
</message>
<message>
  <source>Minimum thickness</source>
  <translation>最小厚度</translation>
</message>
<message>
  <source>Keeps horizons at least this far apart.</source>
  <translation>使各层面至少相隔这么远。</translation>
</message>
<message>
  <source>Keep horizons in order</source>
  <translation>保持层面顺序</translation>
</message>
<message>
  <source>If off, crossings are only reported.</source>
  <translation>关闭时，只报告层面相交的情况。</translation>
</message>
<message>
  <source>Well-only horizons follow a neighbour</source>
  <translation>仅有钻孔的层面跟随相邻层面</translation>
</message>
<message>
  <source>If off, each horizon is gridded from its own data alone, as suits an unconformity.</source>
  <translation>关闭时，每个层面只用自己的数据网格化，适用于不整合面。</translation>
</message>
<message>
  <source>Point error</source>
  <translation>点的误差</translation>
</message>
<message>
  <source>How far a point may be out, as a standard deviation. 0 honours every point. Empty finds it from them.</source>
  <translation>点可能偏离多少，以标准差表示。0 表示严格通过每个点。留空则由点本身估计。</translation>
</message>
<message>
  <source>Maximum distance from data</source>
  <translation>距数据的最大距离</translation>
</message>
<message>
  <source>Ground further than this, going round faults, is NoData. In map units; metres for degrees.</source>
  <translation>绕过断层后距数据超过此值的区域为无数据。以地图单位计；经纬度时以米计。</translation>
</message>
<message>
  <source>Well name field</source>
  <translation>钻孔名称字段</translation>
</message>
<message>
  <source>For misties. Empty means the field "name" or "well", if any.</source>
  <translation>用于闭合差。留空则使用“name”或“well”字段（如有）。</translation>
</message>
<message>
  <source>Thickness</source>
  <translation>厚度</translation>
</message>
<message>
  <source>A folder with the vertical thickness of each unit, as &lt;upper&gt;-&lt;lower&gt;.tif.</source>
  <translation>存放各地层单元垂直厚度的文件夹，文件名为 &lt;上层面&gt;-&lt;下层面&gt;.tif。</translation>
</message>
<message>
  <source>Misties</source>
  <translation>闭合差</translation>
</message>
<message>
  <source>Each point, with the model less its height.</source>
  <translation>每个点，附模型值与其高程之差。</translation>
</message>
<message>
  <source>Horizon rasters</source>
  <translation>层面栅格</translation>
</message>
<message>
  <source>Check contours and faults</source>
  <translation>检查等高线和断层</translation>
</message>
<message>
  <source>Marks the mistakes in a contour map, and reports how accurately it can be gridded.</source>
  <translation>标出等高线图中的错误，并报告其网格化可达到的精度。</translation>
</message>
<message>
  <source>It finds contours that cross, heights that disagree with their neighbours (with the likely value), missing heights, contours that run through a fault, gaps between faults, blocks with no data, stray vertices, and points that disagree with the contours. A step across a fault is not a mistake.</source>
  <translation>它查找相交的等高线、与相邻等高线矛盾的高程（并给出可能的值）、缺失的高程、穿过断层的等高线、断层之间的缺口、没有数据的断块、游离的节点，以及与等高线矛盾的点。断层两侧的高差不算错误。</translation>
</message>
<message>
  <source>Give it the inputs that you would give to "Contours and faults to DEM". It changes none of them.</source>
  <translation>请提供与“等高线和断层转 DEM”相同的输入。它不会修改任何输入。</translation>
</message>
<message>
  <source>The report adds the fit to the data and a hold-out error, from a quick trial surface made without a fifth of the data. The method and the tension affect only that trial.</source>
  <translation>报告还给出对数据的拟合程度和留出误差，后者来自去掉五分之一数据后快速试算的曲面。方法和张力只影响这次试算。</translation>
</message>
<message>
  <source>Tension</source>
  <translation>张力</translation>
</message>
<message>
  <source>From 0, a stiff plate, to 1, a stretched membrane. Empty chooses it from the data.</source>
  <translation>从 0（刚性薄板）到 1（绷紧的薄膜）。留空则根据数据选择。</translation>
</message>
<message>
  <source>Fill fault zones</source>
  <translation>填充断层区</translation>
</message>
<message>
  <source>Puts the fault face in fault zones, instead of NoData.</source>
  <translation>在断层区内填入断层面，而不是无数据。</translation>
</message>
<message>
  <source>Findings</source>
  <translation>检查结果</translation>
</message>
<message>
  <source>A point for each, with its kind, message, feature id and likely height.</source>
  <translation>每项一个点，附类别、说明、要素编号和可能的高程。</translation>
</message>
<message>
  <source>Report</source>
  <translation>报告</translation>
</message>
<message>
  <source>A summary with a map and the accuracy.</source>
  <translation>含地图和精度的摘要。</translation>
</message>
<message>
  <source>Find closures</source>
  <translation>查找圈闭</translation>
</message>
<message>
  <source>Finds each closed high, down to the level at which it spills.</source>
  <translation>查找每个闭合的高点，直至其溢出点所在的高程。</translation>
</message>
<message>
  <source>Unless the faults seal, fluid crosses one where the reservoir touches itself or, with no base, wherever it can rise to the other side. Highs that join above their spill level are one closure.</source>
  <translation>除非断层封闭，流体可在储层自身对接处越过断层；没有底面时，可在能上升到另一侧的任何位置越过。在溢出高程以上相连的高点算作一个圈闭。</translation>
</message>
<message>
  <source>"on_fault" marks a closure that rests against a fault, and "off_map" one that spills at the edge of the mapped ground, and so may be larger. Levels and relief are given as the surface's own values are. Areas and volumes are on the ground, in the map's unit, or in metres for degrees.</source>
  <translation>“on_fault”标出依靠断层的圈闭，“off_map”标出在已填图区域边缘溢出、因而可能更大的圈闭。高程和闭合高度的表示方式与曲面自身的数值相同。面积和体积按实地计算，使用地图单位；经纬度时以米计。</translation>
</message>
<message>
  <source>Top</source>
  <translation>顶面</translation>
</message>
<message>
  <source>Heights or depths of the top of the reservoir, or of any surface.</source>
  <translation>储层顶面或任何曲面的高程或深度。</translation>
</message>
<message>
  <source>Base</source>
  <translation>底面</translation>
</message>
<message>
  <source>Limits the volume, and where fluid can cross a fault.</source>
  <translation>限定体积，以及流体可越过断层的位置。</translation>
</message>
<message>
  <source>Lines or polygons: the top's layer and then the base's, or one layer for both.</source>
  <translation>线或多边形：先顶面的图层、后底面的图层，或两者共用一个图层。</translation>
</message>
<message>
  <source>Faults are joined between horizons by name, or else by place. Empty means the field "name", if any.</source>
  <translation>断层在层面之间按名称连接，否则按位置连接。留空则使用“name”字段（如有）。</translation>
</message>
<message>
  <source>In a single layer, the name of the raster that each fault lies on. Empty means the field "horizon", or else the same faults on all.</source>
  <translation>只有一个图层时，填写每条断层所在栅格的名称。留空则使用“horizon”字段，否则所有层面使用相同的断层。</translation>
</message>
<message>
  <source>Faults seal</source>
  <translation>断层封闭</translation>
</message>
<message>
  <source>No fluid crosses any fault.</source>
  <translation>流体不越过任何断层。</translation>
</message>
<message>
  <source>Find basins instead</source>
  <translation>改为查找洼地</translation>
</message>
<message>
  <source>Where a dense fluid collects. Given a base, that is on the base.</source>
  <translation>密度大的流体汇集之处。给定底面时在底面上查找。</translation>
</message>
<message>
  <source>Least relief</source>
  <translation>最小闭合高度</translation>
</message>
<message>
  <source>In the surface's unit. Empty leaves out only closures that are too low and small for the pixels.</source>
  <translation>使用曲面的单位。留空则只略去相对像元而言过低且过小的圈闭。</translation>
</message>
<message>
  <source>Lower sheets</source>
  <translation>下盘层面</translation>
</message>
<message>
  <source>One for each horizon with reverse faults, in order. Empty means those made with the horizons.</source>
  <translation>每个有逆断层的层面一个，按顺序排列。留空则使用与层面一同生成的文件。</translation>
</message>
<message>
  <source>Closures</source>
  <translation>圈闭</translation>
</message>
<message>
  <source>Polygons with closure, crest, spill, relief, area, volume, on_fault, fault_level, off_map and spills_at.</source>
  <translation>带 closure、crest、spill、relief、area、volume、on_fault、fault_level、off_map 和 spills_at 字段的多边形。</translation>
</message>
<message>
  <source>Crests and spill points</source>
  <translation>高点和溢出点</translation>
</message>
<message>
  <source>With closure, kind and level.</source>
  <translation>带 closure、kind 和 level 字段。</translation>
</message>
<message>
  <source>Contours and faults to DEM</source>
  <translation>等高线和断层转 DEM</translation>
</message>
<message>
  <source>Surfaces</source>
  <translation>曲面</translation>
</message>
<message>
  <source>Grids contours and spot heights into a surface that breaks at faults.</source>
  <translation>将等高线和高程点网格化为在断层处断开的曲面。</translation>
</message>
<message>
  <source>The default method keeps dip up to a fault, rounds summits, and stays between the contours, so that contouring the result gives the input back. It needs no tuning, and never removes closed hollows.</source>
  <translation>默认方法把倾角一直保持到断层处，使山顶圆滑，并保持在等高线之间，因此从结果再提取等高线可得回输入。它无需调参，也绝不填平封闭洼地。</translation>
</message>
<message>
  <source>Wells and picks are kriged, with the faults. Clean points are honoured and noisy ones averaged; the log says which. A pick at odds with its neighbours is named, and shapes only the ground close to it.</source>
  <translation>钻孔和拾取点结合断层进行克里金插值。无噪声的点严格通过，有噪声的点取平均；日志会说明是哪一种。与相邻点矛盾的点会被指出，且只影响其附近。</translation>
</message>
<message>
  <source>A fault line is a barrier that may end anywhere; draw cliffs as faults too. A fault polygon is a fault zone, and so is the ground between lines named FAULTAGE_x1 and FAULTAGE_x2, or inside a closed line that holds no data. Fault zones, and blocks with no data, are NoData. So is ground outside the outline of the data, unless you give an extent or a boundary.</source>
  <translation>断层线是屏障，可在任意位置终止；陡崖也请画成断层。断层多边形是断层区；名为 FAULTAGE_x1 和 FAULTAGE_x2 的两条线之间，或不含数据的闭合线之内，也是断层区。断层区和没有数据的断块为无数据。数据轮廓以外也是如此，除非给定范围或边界。</translation>
</message>
<message>
  <source>A pair or polygon of the type "reverse" has both walls' contours inside it. The DEM then holds the upper sheet, and the lower sheet is a further output.</source>
  <translation>类型为“reverse”的线对或多边形内含两盘的等高线。此时 DEM 保存上盘，下盘另行输出。</translation>
</message>
<message>
  <source>Fault ends just short of another fault are joined to it, contours that run just past a fault are trimmed, and a shaky hand is smoothed out. The log reports each.</source>
  <translation>差一点未到达另一断层的断层端点会与其连接，略微越过断层的等高线会被修剪，手绘的抖动会被平滑。日志会逐项报告。</translation>
</message>
<message>
  <source>Zones</source>
  <translation>分区</translation>
</message>
<message>
  <source>0 undefined, 1 surface, 2 fault zone, 3 inferred from a throw, 4 extrapolated.</source>
  <translation>0 未定义，1 曲面，2 断层区，3 由断距推断，4 外推。</translation>
</message>
<message>
  <source>Distance to data</source>
  <translation>距数据的距离</translation>
</message>
<message>
  <source>The shortest way round faults.</source>
  <translation>绕过断层的最短路径。</translation>
</message>
<message>
  <source>Standard error</source>
  <translation>标准误差</translation>
</message>
<message>
  <source>How far a new well or survey is likely to be from each cell.</source>
  <translation>新钻孔或新测量值与各像元可能相差多少。</translation>
</message>
<message>
  <source>Lower sheet</source>
  <translation>下盘层面</translation>
</message>
<message>
  <source>The footwall under reverse faults; NoData elsewhere.</source>
  <translation>逆断层之下的下盘；其他位置为无数据。</translation>
</message>
<message>
  <source>Cross-section</source>
  <translation>剖面图</translation>
</message>
<message>
  <source>Draws a geological section through the horizons and faults along each line.</source>
  <translation>沿每条线绘制切过层面和断层的地质剖面。</translation>
</message>
<message>
  <source>Each horizon runs up to its cutoffs and stops. Faults have the dip that the section sees, the units between the horizons are filled, and a thrust repeats the section. A line may bend anywhere.</source>
  <translation>每个层面延伸到断棱线为止。断层按剖面上的视倾角绘制，层面之间的地层单元被填色，逆冲断层使地层重复。剖面线可在任意位置转折。</translation>
</message>
<message>
  <source>Well tops near a line are projected square onto it. Each figure has its scales, a legend and a location map. Name the report .svg to edit it in a drawing program.</source>
  <translation>剖面线附近的钻孔分层点会垂直投影到线上。每幅图都有比例尺、图例和位置图。把报告命名为 .svg，即可在绘图软件中编辑。</translation>
</message>
<message>
  <source>One raster for each horizon, in any order and on any grids. Results are in the CRS of the first.</source>
  <translation>每个层面一个栅格，顺序和网格不限。结果使用第一个栅格的坐标系。</translation>
</message>
<message>
  <source>Section lines</source>
  <translation>剖面线</translation>
</message>
<message>
  <source>Each is drawn from its start, on the left.</source>
  <translation>每条线的起点画在左侧。</translation>
</message>
<message>
  <source>Section name field</source>
  <translation>剖面名称字段</translation>
</message>
<message>
  <source>Empty means the field "name", or else A, B and so on.</source>
  <translation>留空则使用“name”字段，否则依次为 A、B 等。</translation>
</message>
<message>
  <source>Lines or polygons: one layer for each horizon, in the same order, or one layer for all.</source>
  <translation>线或多边形：每个层面一个图层且顺序相同，或所有层面共用一个图层。</translation>
</message>
<message>
  <source>Project points from within</source>
  <translation>点的投影距离</translation>
</message>
<message>
  <source>In map units; metres for degrees. Empty means a twentieth of each section's length.</source>
  <translation>以地图单位计；经纬度时以米计。留空则为各剖面长度的二十分之一。</translation>
</message>
<message>
  <source>Empty means the field "horizon".</source>
  <translation>留空则使用“horizon”字段。</translation>
</message>
<message>
  <source>Vertical exaggeration</source>
  <translation>垂直夸大</translation>
</message>
<message>
  <source>Empty chooses a round one that suits.</source>
  <translation>留空则选择合适的整齐数值。</translation>
</message>
<message>
  <source>Section lines in 3D</source>
  <translation>三维剖面线</translation>
</message>
<message>
  <source>With section, kind, name, start, end and a fault's dip.</source>
  <translation>带 section、kind、name、start、end 字段，以及断层的 dip。</translation>
</message>
<message>
  <source>A figure for each line.</source>
  <translation>每条线一幅图。</translation>
</message>
<message>
  <source>DEM and faults to contours</source>
  <translation>DEM 和断层转等高线</translation>
</message>
<message>
  <source>Draws contours that run right up to each fault and stop there.</source>
  <translation>绘制一直延伸到断层并在断层处终止的等高线。</translation>
</message>
<message>
  <source>Each side of a fault is contoured from its own cells alone, so there is no bundle of lines along the fault and no gap before it. Nothing is drawn in a fault zone. Give the faults that the DEM was gridded with.</source>
  <translation>断层每一侧只用本侧的像元绘制，因此断层沿线不会出现密集线束，断层前也没有空缺。断层区内不绘制。请提供网格化该 DEM 时所用的断层。</translation>
</message>
<message>
  <source>Each line is whole from fault to fault, has greater values on its left, and holds its level in "height".</source>
  <translation>每条线从断层到断层保持完整，左侧数值较大，其高程保存在“height”中。</translation>
</message>
<message>
  <source>Heights, depths or thicknesses, in the first band.</source>
  <translation>第一波段中的高程、深度或厚度。</translation>
</message>
<message>
  <source>Offset</source>
  <translation>偏移</translation>
</message>
<message>
  <source>Levels lie this far above the multiples of the interval.</source>
  <translation>各级等高线比等高距的整数倍高出此值。</translation>
</message>
<message>
  <source>Create example data</source>
  <translation>创建示例数据</translation>
</message>
<message>
  <source>Writes a small generated field to try the other tools on.</source>
  <translation>生成一个小型工区，用来试用其他工具。</translation>
</message>
<message>
  <source>It is a faulted dome with three horizons and eight wells. Fault A crosses the map, B branches from it, D and E die out, and FAULTAGE_C1 and FAULTAGE_C2 bound a fault zone. Heights are metres above sea level.</source>
  <translation>它是一个被断层切割的穹隆，有三个层面和八口井。断层 A 贯穿全图，B 是它的分支，D 和 E 逐渐尖灭，FAULTAGE_C1 和 FAULTAGE_C2 围成一个断层区。高程为海拔，以米计。</translation>
</message>
<message>
  <source>Next, run "Contours and faults to DEM" with top_contours, top_faults and top_wells. The layers contours, faults and wells hold all three horizons, for "Build horizon model".</source>
  <translation>接下来请用 top_contours、top_faults 和 top_wells 运行“等高线和断层转 DEM”。图层 contours、faults 和 wells 包含全部三个层面，供“构建层面模型”使用。</translation>
</message>
<message>
  <source>Example data</source>
  <translation>示例数据</translation>
</message>
<message>
  <source>Holds contours, faults and wells, for all horizons and for the top one alone.</source>
  <translation>包含等高线、断层和井，既有全部层面的，也有单独顶层面的。</translation>
</message>
<message>
  <source>Export DEM to DED</source>
  <translation>导出 DEM 为 DED</translation>
</message>
<message>
  <source>Writes a DEM as a DED terrain file for MultiGen Creator.</source>
  <translation>把 DEM 写成 MultiGen Creator 的 DED 地形文件。</translation>
</message>
<message>
  <source>DED holds whole metres on posts of WGS 84 latitude and longitude. A WGS 84 raster is copied post for post, unless a spacing is given or its pixels are too fine for the header to place. Any other raster is resampled at about its own resolution. One with no CRS, or a local one, needs an origin, and keeps its true size.</source>
  <translation>DED 在 WGS 84 经纬度格网点上保存整米高程。WGS 84 栅格逐点复制，除非给定了间距，或像元太小以致文件头无法定位。其他栅格按接近自身的分辨率重采样。没有坐标系或使用地方坐标系的栅格需要原点，并保持实际大小。</translation>
</message>
<message>
  <source>DED has no NoData. Enclosed or narrow voids, such as fault zones, and the corners that resampling leaves, are filled smoothly. Wide voids open to the edge, such as sea, take the void height. The log counts both.</source>
  <translation>DED 没有无数据值。封闭或狭窄的空白区（如断层区）以及重采样留下的边角会被平滑填充。通向边缘的宽阔空白区（如海域）取空白区高程。日志会分别计数。</translation>
</message>
<message>
  <source>The layout follows MultiGen's format note and the headers of real files. No file has been opened in Creator.</source>
  <translation>文件结构依据 MultiGen 的格式说明和实际文件的文件头。尚未在 Creator 中打开过任何文件。</translation>
</message>
<message>
  <source>Any raster that GDAL reads, in any CRS or none.</source>
  <translation>GDAL 能读的任何栅格，可用任意坐标系，也可以没有坐标系。</translation>
</message>
<message>
  <source>Band</source>
  <translation>波段</translation>
</message>
<message>
  <source>The band with the heights.</source>
  <translation>保存高程的波段。</translation>
</message>
<message>
  <source>One arc second is about 30 m. Empty keeps the raster's own resolution.</source>
  <translation>一角秒约为 30 米。留空则保持栅格自身的分辨率。</translation>
</message>
<message>
  <source>Origin, for a DEM with no CRS</source>
  <translation>原点（用于没有坐标系的 DEM）</translation>
</message>
<message>
  <source>The place on Earth of the lower-left corner: longitude,latitude, unless a CRS follows in brackets. With no CRS, the raster's units are taken as metres.</source>
  <translation>左下角在地球上的位置：经度,纬度；也可在方括号中注明坐标系。没有坐标系时，栅格单位按米计。</translation>
</message>
<message>
  <source>Multiplies heights before they are rounded: 0.3048 for feet, -1 for depths. Empty means 1, or the factor for feet or depths if the raster records them.</source>
  <translation>高程取整之前先乘以此数：英尺用 0.3048，深度用 -1。留空为 1；若栅格记录了英尺或深度，则取相应的系数。</translation>
</message>
<message>
  <source>Export grid to ZMap+ or IRAP</source>
  <translation>导出网格为 ZMap+ 或 IRAP</translation>
</message>
<message>
  <source>Writes a DEM as a ZMap+ or IRAP classic ASCII grid, with its faults beside it, for Petrel, RMS and the like.</source>
  <translation>把 DEM 写成 ZMap+ 或 IRAP classic ASCII 网格，并在旁边写出断层，供 Petrel、RMS 等使用。</translation>
</message>
<message>
  <source>The extension picks the format: .zmap or .dat for ZMap+, and .irap or .fgr for IRAP. Each pixel's centre is a node, and coordinates keep all their digits.</source>
  <translation>格式由扩展名决定：.zmap 或 .dat 为 ZMap+，.irap 或 .fgr 为 IRAP。每个像元中心是一个节点，坐标保留全部位数。</translation>
</message>
<message>
  <source>The faults of top.zmap go to top_faults.zmap, and those of top.irap to top_faults.pol, in the DEM's CRS. A file of that name is replaced only if this tool wrote it. ZMap+ keeps the names in the faults' field "name".</source>
  <translation>top.zmap 的断层写入 top_faults.zmap，top.irap 的断层写入 top_faults.pol，坐标系与 DEM 相同。同名文件只有是本工具所写时才会被替换。ZMap+ 保留断层“name”字段中的名称。</translation>
</message>
<message>
  <source>For Surfer and DTED, use GDAL's "Translate (convert format)".</source>
  <translation>Surfer 和 DTED 请使用 GDAL 的“转换（格式转换）”。</translation>
</message>
<message>
  <source>The first band of any unrotated raster that GDAL reads.</source>
  <translation>GDAL 能读的任何未旋转栅格的第一波段。</translation>
</message>
<message>
  <source>Lines or polygons, written to a file beside the grid.</source>
  <translation>线或多边形，写入网格旁的文件。</translation>
</message>
<message>
  <source>Reverse the sign</source>
  <translation>反转正负号</translation>
</message>
<message>
  <source>Turns elevations into depths, or back, in the grid and the faults' Z.</source>
  <translation>把网格和断层 Z 值的高程变为深度，或反之。</translation>
</message>
<message>
  <source>Grid file</source>
  <translation>网格文件</translation>
</message>
<message>
  <source>.zmap or .dat for ZMap+; .irap or .fgr for IRAP classic.</source>
  <translation>.zmap 或 .dat 为 ZMap+；.irap 或 .fgr 为 IRAP classic。</translation>
</message>
<message>
  <source>Fault file</source>
  <translation>断层文件</translation>
</message>
<message>
  <source>Export 3D mesh</source>
  <translation>导出三维三角网</translation>
</message>
<message>
  <source>Writes horizons and fault surfaces as one mesh file with named parts.</source>
  <translation>把层面和断层面写入一个三角网文件，各部分带有名称。</translation>
</message>
<message>
  <source>The extension chooses the format: .glb, .obj, .ply or GOCAD .ts. Z is up, or Y in glTF, and large coordinates keep their precision. Horizons follow the fault lines as drawn and share their edge vertices with the fault surfaces. They are coloured by their normals, except in .ts.</source>
  <translation>格式由扩展名决定：.glb、.obj、.ply 或 GOCAD .ts。Z 轴向上（glTF 中为 Y 轴），大坐标值不损失精度。层面沿所绘断层线截止，并与断层面共用边缘顶点。除 .ts 外，层面按法向着色。</translation>
</message>
<message>
  <source>Every cell becomes two triangles unless a tolerance is given.</source>
  <translation>未给定容差时，每个网格单元成为两个三角形。</translation>
</message>
<message>
  <source>Builds each fault's surface in 3D from the places where it cuts the horizons.</source>
  <translation>根据断层切过各层面的位置，构建每条断层的三维曲面。</translation>
</message>
<message>
  <source>A fault has two cutoff lines on each horizon, whose heights are extrapolated from their own side only. The cutoffs of one name are joined by triangles into one surface. One horizon alone gives its scarps.</source>
  <translation>断层在每个层面上有两条断棱线，其高程只从各自一侧外推。同名的断棱线用三角形连成一个曲面。只有一个层面时得到它的断崖。</translation>
</message>
<message>
  <source>A fault may be a line, a pair named FAULTAGE_x1 and FAULTAGE_x2, or a polygon, and may differ from one horizon to the next. Lines may run either way and come in pieces. Faults with no name of their own are matched by place, strike and sense of throw. The log lists the matches, and faults with none.</source>
  <translation>断层可以是线、名为 FAULTAGE_x1 和 FAULTAGE_x2 的线对或多边形，各层面上的形式可以不同。线的方向不限，也可以分段。没有专有名称的断层按位置、走向和断距方向匹配。日志会列出匹配结果和未匹配的断层。</translation>
</message>
<message>
  <source>A 3D polygon for each triangle, with fault, upper, lower, dip, dip_direction and area.</source>
  <translation>每个三角形为一个三维多边形，带 fault、upper、lower、dip、dip_direction 和 area 字段。</translation>
</message>
<message>
  <source>Cutoffs</source>
  <translation>断棱线</translation>
</message>
<message>
  <source>3D lines with fault, horizon and side.</source>
  <translation>带 fault、horizon 和 side 字段的三维线。</translation>
</message>
<message>
  <source>Draws faults with ticks on the downthrown side, teeth on thrusts, and their gaps filled.</source>
  <translation>绘制断层：下降盘一侧加短线，逆冲断层加锯齿，缺失带填色。</translation>
</message>
<message>
  <source>The side comes from the DEM, so it does not matter which way a fault was drawn. Each fault is labelled with its name and its greatest throw, in the DEM's own unit. The footwall's cutoff under a thrust is dashed.</source>
  <translation>哪一侧下降由 DEM 确定，因此与断层的绘制方向无关。每条断层标注名称和最大断距，使用 DEM 自身的单位。逆冲断层之下的下盘断棱线画为虚线。</translation>
</message>
<message>
  <source>The hillshade takes no slope across a fault, and is exaggerated to suit the relief.</source>
  <translation>山体阴影不跨断层计算坡度，并按起伏适当夸大。</translation>
</message>
<message>
  <source>Heights or depths, in the first band.</source>
  <translation>第一波段中的高程或深度。</translation>
</message>
<message>
  <source>Fault throw and juxtaposition</source>
  <translation>断距与岩性对接</translation>
</message>
<message>
  <source>Measures throw, heave and dip along each fault, and which units touch across it.</source>
  <translation>沿每条断层测量垂直断距、水平断距和倾角，以及两侧哪些地层单元相接。</translation>
</message>
<message>
  <source>Throw is the height of the left cutoff less that of the right, looking along the line as drawn: positive where the right-hand side is lower. A pair runs as its line 1, and a polygon northwards. Heave is the width of the gap between the cutoffs, and negative where they overlap.</source>
  <translation>沿绘制方向看，垂直断距是左侧断棱线的高程减去右侧的高程：右侧较低时为正。线对以第 1 条线的方向为准，多边形以向北为准。水平断距是两条断棱线之间的宽度，重叠时为负。</translation>
</message>
<message>
  <source>Where throw runs against that of the rest of the fault, the points have sign_change set and the log warns. This usually means a mapping mistake.</source>
  <translation>断距方向与该断层其余部分相反时，这些点的 sign_change 为真，日志也会警告。这通常说明图上有错。</translation>
</message>
<message>
  <source>A unit is the rock between two horizons, so juxtaposition needs two or more. The report has each fault's throw profile and Allan diagram.</source>
  <translation>地层单元是两个层面之间的岩层，因此对接分析至少需要两个层面。报告包含每条断层的断距剖面和 Allan 图。</translation>
</message>
<message>
  <source>Throw</source>
  <translation>断距</translation>
</message>
<message>
  <source>Points about a pixel apart, with fault, horizon, distance, throw, down_azimuth, heave, dip, sign_change and part.</source>
  <translation>间隔约一个像元的点，带 fault、horizon、distance、throw、down_azimuth、heave、dip、sign_change 和 part 字段。</translation>
</message>
<message>
  <source>Juxtaposition</source>
  <translation>岩性对接</translation>
</message>
<message>
  <source>A table of contact areas, with fault, left_unit, right_unit, area and part.</source>
  <translation>接触面积表，带 fault、left_unit、right_unit、area 和 part 字段。</translation>
</message>
<message>
  <source>Each fault's throw profile and Allan diagram.</source>
  <translation>每条断层的断距剖面和 Allan 图。</translation>
</message>
<message>
  <source>Import DED</source>
  <translation>导入 DED</translation>
</message>
<message>
  <source>Reads a MultiGen Creator DED terrain file as a WGS 84 raster.</source>
  <translation>把 MultiGen Creator 的 DED 地形文件读为 WGS 84 栅格。</translation>
</message>
<message>
  <source>Each post becomes the centre of a pixel. Several cells are joined at the finest spacing among them: coarser cells are interpolated, and ground that no cell covers is NoData.</source>
  <translation>每个格网点成为一个像元的中心。多个单元按其中最细的间距拼接：较粗的单元会被插值，没有单元覆盖的区域为无数据。</translation>
</message>
<message>
  <source>Dropping a .ded file on the QGIS window does the same, into a temporary layer.</source>
  <translation>把 .ded 文件拖入 QGIS 窗口效果相同，结果为临时图层。</translation>
</message>
<message>
  <source>One or many cells, with the part code DMA1 or DED1.</source>
  <translation>含一个或多个单元，部件代码为 DMA1 或 DED1。</translation>
</message>
<message>
  <source>Heights in metres: Int16, or Float32 if any are interpolated.</source>
  <translation>以米计的高程：Int16；若有插值则为 Float32。</translation>
</message>
<message>
  <source>Import contours and faults from DXF</source>
  <translation>从 DXF 导入等高线和断层</translation>
</message>
<message>
  <source>Reads contours, spot heights and faults from CAD drawings, one horizon a file.</source>
  <translation>从 CAD 图纸读取等高线、高程点和断层，每个文件一个层面。</translation>
</message>
<message>
  <source>Heights come from the geometry, the layer names or text labels. Lines without a height, such as roads and frames, are left out, and the log lists what became of each layer.</source>
  <translation>高程取自几何图形、图层名或文字注记。没有高程的线（如道路和图框）不予采用，日志会列出每个图层的处理结果。</translation>
</message>
<message>
  <source>Symbols at a height, the vertices of sloping lines and the corners of faces become spot heights, unless the contours show that they are not on the ground.</source>
  <translation>带高程的符号、倾斜线的顶点和面的角点成为高程点，除非等高线表明它们不在地面上。</translation>
</message>
<message>
  <source>A layer named FAULTAGE_A is the fault A, and its pieces are joined. FAULTAGE_C1 and FAULTAGE_C2 are the two walls of one fault. End a layer's name in _REVERSE to mark a reverse fault.</source>
  <translation>名为 FAULTAGE_A 的图层是断层 A，其各段会被连接。FAULTAGE_C1 和 FAULTAGE_C2 是同一断层的两盘。图层名以 _REVERSE 结尾表示逆断层。</translation>
</message>
<message>
  <source>For adjoining sheets of one map, give all the files and a horizon name.</source>
  <translation>对于同一幅图的相邻图幅，请提供全部文件和一个层面名称。</translation>
</message>
<message>
  <source>Horizon name</source>
  <translation>层面名称</translation>
</message>
<message>
  <source>Makes all the files one surface of this name, as for map sheets.</source>
  <translation>把所有文件合为一个以此命名的曲面，适用于分幅图。</translation>
</message>
<message>
  <source>With height (also as Z), horizon and layer.</source>
  <translation>带 height（也作为 Z 值）、horizon 和 layer 字段。</translation>
</message>
<message>
  <source>Spot heights</source>
  <translation>高程点</translation>
</message>
<message>
  <source>With height, horizon and layer.</source>
  <translation>带 height、horizon 和 layer 字段。</translation>
</message>
<message>
  <source>With name, horizon and type.</source>
  <translation>带 name、horizon 和 type 字段。</translation>
</message>
<message>
  <source>Import grid</source>
  <translation>导入网格</translation>
</message>
<message>
  <source>Reads a ZMap+, IRAP classic or CPS-3 grid, as Petrel, RMS and the like export it, into a north-up raster.</source>
  <translation>把 Petrel、RMS 等导出的 ZMap+、IRAP classic 或 CPS-3 网格读为正北朝上的栅格。</translation>
</message>
<message>
  <source>The format is told from the content, and IRAP may be text or binary. Each node becomes a pixel's centre, and nulls become NoData. Values keep their sign, so depths stay depths.</source>
  <translation>格式根据内容识别，IRAP 可为文本或二进制。每个节点成为一个像元的中心，空值成为无数据。数值的正负号不变，深度仍是深度。</translation>
</message>
<message>
  <source>A rotated grid is interpolated to square pixels as fine as its closest nodes. Gaps, such as those of faults, stay open.</source>
  <translation>旋转的网格会插值为正方形像元，大小与最密的节点间距相同。断层等处的空隙保持不变。</translation>
</message>
<message>
  <source>ZMap+, IRAP classic in text or binary, or CPS-3, under any name.</source>
  <translation>ZMap+、文本或二进制的 IRAP classic，或 CPS-3，文件名不限。</translation>
</message>
<message>
  <source>CRS of the file</source>
  <translation>文件的坐标系</translation>
</message>
<message>
  <source>Empty means the one that the file's comments name, if any. Coordinates are not changed.</source>
  <translation>留空则使用文件注释中注明的坐标系（如有）。坐标不会改变。</translation>
</message>
<message>
  <source>Grid</source>
  <translation>网格</translation>
</message>
<message>
  <source>North-up, with the file's values as Float32.</source>
  <translation>正北朝上，文件中的数值存为 Float32。</translation>
</message>
<message>
  <source>Import lines</source>
  <translation>导入线</translation>
</message>
<message>
  <source>Reads contours, faults, fault polygons or fault sticks from Surfer BLN, ZMap+, IRAP/RMS, OpenWorks or Charisma.</source>
  <translation>从 Surfer BLN、ZMap+、IRAP/RMS、OpenWorks 或 Charisma 读取等高线、断层、断层多边形或断层棒。</translation>
</message>
<message>
  <source>The format is told from the content. Each line becomes a feature with its name and, if it is level, its height. Heights are also kept as Z. Null markers, such as 999 and 1e30, end a line or leave a height empty.</source>
  <translation>格式根据内容识别。每条线成为一个要素，带有名称；水平的线还带有高程。高程同时保存为 Z 值。999、1e30 等空值标记表示一条线结束或高程为空。</translation>
</message>
<message>
  <source>Read fault polygons as polygons, so that they are gridded as fault zones; OpenWorks polygons are by default. Open ones are closed, and a ring inside another of the same name and height becomes a hole.</source>
  <translation>请把断层多边形读为多边形，以便按断层区网格化；OpenWorks 多边形默认如此。未闭合的会被闭合，位于同名同高程的环之内的环成为洞。</translation>
</message>
<message>
  <source>If the file says that Z is seismic time, the log warns and height stays empty. Polygons then lose their Z.</source>
  <translation>若文件注明 Z 为地震时间，日志会警告且 height 留空。此时多边形不保留 Z 值。</translation>
</message>
<message>
  <source>Line file</source>
  <translation>线文件</translation>
</message>
<message>
  <source>BLN, ZMap+, IRAP/RMS, OpenWorks or Charisma text, under any name.</source>
  <translation>BLN、ZMap+、IRAP/RMS、OpenWorks 或 Charisma 文本，文件名不限。</translation>
</message>
<message>
  <source>Read as</source>
  <translation>读取为</translation>
</message>
<message>
  <source>Lines for contours and fault traces; polygons for zones. A file that does not say gives lines.</source>
  <translation>等高线和断层迹线用线，断层区用多边形。文件未注明时得到线。</translation>
</message>
<message>
  <source>Lines</source>
  <translation>线</translation>
</message>
<message>
  <source>Polygons</source>
  <translation>多边形</translation>
</message>
<message>
  <source>As the file says</source>
  <translation>按文件所注</translation>
</message>
<message>
  <source>With name and height.</source>
  <translation>带 name 和 height 字段。</translation>
</message>
<message>
  <source>Join contours</source>
  <translation>连接等高线</translation>
</message>
<message>
  <source>Joins the pieces of each contour into one line, across label gaps, dashes and sheet edges.</source>
  <translation>把每条等高线的各段连成一条线，越过注记断口、虚线间隔和图幅边缘。</translation>
</message>
<message>
  <source>The lines may come from anywhere, and need no heights: a piece is known by the way that it points and by its place among its neighbours. Pieces with different heights are never joined, and one with none takes that of its line. No join crosses a fault or another contour, and a doubtful gap is left open.</source>
  <translation>线的来源不限，也不需要高程：根据每段的指向及其在相邻线之间的位置来识别。高程不同的线段绝不相连，没有高程的线段取所在线的高程。连接不会穿过断层或其他等高线，没有把握的断口保持断开。</translation>
</message>
<message>
  <source>For several sheets, put their lines in one layer first, with "Merge vector layers".</source>
  <translation>有多个图幅时，请先用“合并矢量图层”把各幅的线放入一个图层。</translation>
</message>
<message>
  <source>Each line keeps the fields of its longest piece, and gains "height" and "pieces".</source>
  <translation>每条线保留其最长一段的字段，并增加“height”和“pieces”。</translation>
</message>
<message>
  <source>Lines in pieces, with or without heights.</source>
  <translation>分成多段的线，有无高程均可。</translation>
</message>
<message>
  <source>Height field</source>
  <translation>高程字段</translation>
</message>
<message>
  <source>Nothing is joined across these.</source>
  <translation>不会越过这些断层连接。</translation>
</message>
<message>
  <source>Joined contours</source>
  <translation>连接后的等高线</translation>
</message>
<message>
  <source>Whole lines, with "height" and "pieces".</source>
  <translation>完整的线，带“height”和“pieces”字段。</translation>
</message>
<message>
  <source>Normal map</source>
  <translation>法向图</translation>
</message>
<message>
  <source>Colours a surface by the way it faces, with fault zones in red and undefined ground transparent.</source>
  <translation>按曲面的朝向着色，断层区为红色，未定义的区域透明。</translation>
</message>
<message>
  <source>Red, green and blue are the east, north and upward parts of the surface's normal, so level ground is pale blue. Give the faults, and no slope is ever taken across one.</source>
  <translation>红、绿、蓝分别是曲面法向的东、北、上分量，因此水平地面为淡蓝色。提供断层后，坡度绝不跨断层计算。</translation>
</message>
<message>
  <source>The Zones output of gridding, to tell fault zones from other NoData.</source>
  <translation>网格化输出的“分区”，用于区分断层区和其他无数据区域。</translation>
</message>
<message>
  <source>Try 3 to 10 to bring out gentle dips.</source>
  <translation>可试用 3 至 10，以显示平缓的倾斜。</translation>
</message>
<message>
  <source>Red, green, blue and alpha, on the DEM's grid.</source>
  <translation>红、绿、蓝和透明度，网格与 DEM 相同。</translation>
</message>
<message>
  <source>Tie surface to wells</source>
  <translation>用钻孔校正曲面</translation>
</message>
<message>
  <source>Moves a gridded surface, such as one from seismic, to pass through well tops.</source>
  <translation>移动已网格化的曲面（如地震解释成果），使其通过钻孔分层点。</translation>
</message>
<message>
  <source>The misties are spread as a broad, smooth correction, and that is added to the surface. It does not cross faults, so a block with no well is left as it is. Far from the wells it levels off or, with a radius, dies out.</source>
  <translation>闭合差被分配为宽缓光滑的校正量，再加到曲面上。校正不越过断层，因此没有钻孔的断块保持原样。远离钻孔处校正量趋于不变；给定半径时则逐渐消失。</translation>
</message>
<message>
  <source>The raster and the wells must both hold heights, or both depths. If the wells have a field "horizon" with several names, those of the raster's name are used.</source>
  <translation>栅格和钻孔必须同为高程或同为深度。若钻孔的“horizon”字段含多个名称，则使用与栅格同名的那些点。</translation>
</message>
<message>
  <source>Surface</source>
  <translation>曲面</translation>
</message>
<message>
  <source>Wells</source>
  <translation>钻孔</translation>
</message>
<message>
  <source>The tops of this horizon.</source>
  <translation>该层面的分层点。</translation>
</message>
<message>
  <source>Well height field</source>
  <translation>钻孔高程字段</translation>
</message>
<message>
  <source>Radius</source>
  <translation>半径</translation>
</message>
<message>
  <source>How far each well bears. Empty means over its whole fault block.</source>
  <translation>每个钻孔的影响距离。留空则为其所在的整个断块。</translation>
</message>
<message>
  <source>Tied surface</source>
  <translation>校正后的曲面</translation>
</message>
<message>
  <source>On the grid of the input.</source>
  <translation>网格与输入相同。</translation>
</message>
<message>
  <source>Each well, with the surface less its top before and after.</source>
  <translation>每个钻孔，附校正前后曲面与其分层点之差。</translation>
</message>
<message>
  <source>Trace contours from a scan</source>
  <translation>从扫描图追踪等高线</translation>
</message>
<message>
  <source>Traces every contour of a scanned map as one smooth line.</source>
  <translation>把扫描地图上的每条等高线追踪为一条光滑的线。</translation>
</message>
<message>
  <source>It finds the contours' ink and the width of their lines by itself. Each line is carried across its labels, its dashes, and the roads, streams and grid lines that cross it. Lettering, frames, hatching and symbols are left out. The field "index" marks the thick contours.</source>
  <translation>它自动识别等高线的墨色和线宽。每条线会越过自身的注记、虚线间隔，以及与之相交的道路、河流和方里网。文字、图框、晕线和符号不予追踪。“index”字段标记计曲线。</translation>
</message>
<message>
  <source>A gap is left open rather than joined wrongly. "Doubts" marks each place to look at, the worst first. Then give the lines their heights with "Assign heights to contours".</source>
  <translation>宁可留下断口，也不错误连接。“疑点”标出每个需要查看的位置，最严重的在前。之后请用“为等高线赋高程”为这些线赋高程。</translation>
</message>
<message>
  <source>Scan at 300 dpi or more, and draw a mask round the map to leave out its legend. To trace faults, pick their red or black as the colour. Then give them as "Faults" when you trace the contours.</source>
  <translation>请以 300 dpi 或更高分辨率扫描，并沿图廓画一个掩膜以排除图例。要追踪断层，请把墨色选为断层的红色或黑色；之后追踪等高线时，把它们作为“断层”输入。</translation>
</message>
<message>
  <source>Traced contours</source>
  <translation>追踪所得的等高线</translation>
</message>
<message>
  <source>Lines, with "index" true for the thick ones.</source>
  <translation>线；计曲线的“index”为真。</translation>
</message>
<message>
  <source>Volume and tonnage</source>
  <translation>体积与吨位</translation>
</message>
<message>
  <source>Measures the rock under a top, in each fault block or in each of some polygons.</source>
  <translation>测量顶面之下的岩石，按断块或按给定的多边形分别统计。</translation>
</message>
<message>
  <source>The rock reaches down to a base, or by a thickness, and only what is above the contact counts. A contact alone gives all the volume between it and the top. Wedges against dipping faults are counted, and a repeated section counts twice. Ground where a surface is missing is reported as "unmapped".</source>
  <translation>岩石向下延伸到底面或给定的厚度，且只计界面以上的部分。只给界面时，得到它与顶面之间的全部体积。倾斜断层旁的楔形体会计入，重复的地层计两次。缺少曲面的区域报告为“unmapped”。</translation>
</message>
<message>
  <source>The contact and thicknesses are given as the top's own values are. Areas and volumes are on the ground, in the map's unit, or in metres for degrees. Tonnage is in metric tonnes.</source>
  <translation>界面和厚度的表示方式与顶面自身的数值相同。面积和体积按实地计算，使用地图单位；经纬度时以米计。吨位以公吨计。</translation>
</message>
<message>
  <source>Heights or depths of the top of the bed.</source>
  <translation>岩层顶面的高程或深度。</translation>
</message>
<message>
  <source>On any grid. Give this, a thickness, or just a contact.</source>
  <translation>网格不限。可给底面、厚度，或只给界面。</translation>
</message>
<message>
  <source>A raster of vertical thickness, in place of a base.</source>
  <translation>垂直厚度栅格，用来代替底面。</translation>
</message>
<message>
  <source>Even thickness</source>
  <translation>均匀厚度</translation>
</message>
<message>
  <source>One vertical thickness, in the top's unit.</source>
  <translation>单一的垂直厚度，使用顶面的单位。</translation>
</message>
<message>
  <source>Contact</source>
  <translation>界面</translation>
</message>
<message>
  <source>Only rock above this level counts. A depth, if the top holds depths.</source>
  <translation>只计此高程以上的岩石。若顶面为深度，此处也填深度。</translation>
</message>
<message>
  <source>Areas</source>
  <translation>区块</translation>
</message>
<message>
  <source>Polygons such as leases. Empty means the top's fault blocks.</source>
  <translation>多边形，如矿权区。留空则使用顶面的各断块。</translation>
</message>
<message>
  <source>Density</source>
  <translation>密度</translation>
</message>
<message>
  <source>In t/m³, which is g/cm³, whatever the map's unit.</source>
  <translation>以 t/m³（即 g/cm³）计，与地图单位无关。</translation>
</message>
<message>
  <source>Volumes</source>
  <translation>体积</translation>
</message>
<message>
  <source>Each block or area, with area, volume, mean_thickness, tonnage and unmapped.</source>
  <translation>每个断块或区块，带 area、volume、mean_thickness、tonnage 和 unmapped 字段。</translation>
</message>
<message>
  <source>The totals, with area and volume against depth.</source>
  <translation>合计，以及面积和体积随深度的变化。</translation>
</message>
</context>
</TS>

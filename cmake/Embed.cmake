# cmake -DFOLDER=dashboard/page -DOUTPUT=FILE.cpp -P Embed.cmake
# Defines page_files(), which dashboard/web/page_files.hpp declares.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.html ${FOLDER}/*.css ${FOLDER}/*.js ${FOLDER}/*.svg)
set(source "#include \"dashboard/web/page_files.hpp\"\n\nusing namespace std::literals;\n\n")
string(APPEND source "std::span<const artel::web::PageFile> artel::web::page_files() {\n")
string(APPEND source "  static constexpr PageFile files[] = {\n")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} text)
  string(APPEND source "{\"/${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}  };\n  return files;\n}\n")

option(ARTEL_PORTABLE "Link the program statically, so that it runs on any Linux of this architecture" ON)

# artel_portable_program(NAME SOURCE DEPENDENCY...): as artel_program, but needing no library at run time.
# The sanitizers cannot be linked that way.
function(artel_portable_program name source)
  if(ARTEL_SANITIZE OR NOT ARTEL_PORTABLE)
    artel_program(${name} ${source} ${ARGN})
    return()
  endif()

  add_library(${name}_objects OBJECT ${source} packaging/static_libraries.cpp packaging/aligned_allocation.cpp)
  target_link_libraries(${name}_objects PRIVATE ${ARGN})

  # Naming the layers' files, not their targets, leaves out the shared libraries that those would bring.
  artel_layers_below(layers ${ARGN})
  list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  add_executable(${name} $<TARGET_OBJECTS:${name}_objects>)
  add_dependencies(${name} ${layers})
  target_link_libraries(${name} PRIVATE ${archives} ${ARTEL_STATIC_LIBRARIES})
  # The linker warns of calls that load glibc's plugins. We reach only getaddrinfo, which is told to load none.
  target_link_options(${name} PRIVATE -static-pie LINKER:--gc-sections,--wrap=posix_memalign)

  # libzmq's archive refers to Kerberos, which has none. Only a socket that is set to use GSSAPI would get there.
  foreach(symbol GSS_C_NT_HOSTBASED_SERVICE GSS_C_NT_USER_NAME gss_accept_sec_context gss_acquire_cred
                 gss_delete_sec_context gss_display_name gss_import_name gss_init_sec_context gss_release_buffer
                 gss_release_cred gss_release_name gss_unwrap gss_wrap)
    target_link_options(${name} PRIVATE LINKER:--defsym=${symbol}=abort)
  endforeach()
endfunction()
